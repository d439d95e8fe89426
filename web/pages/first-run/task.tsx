import { useMutation, useQuery } from '@tanstack/react-query';
import { CircleCheck, LoaderCircle } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { Button } from '../../components/button';
import { isSubmitKey } from '../../components/dialog';
import { Notice } from '../../components/states';
import { newKey, request } from '../../data/client';
import { checkSession, useRead } from '../../data/queries';
import type { List, Machine } from '../../data/types';
import type { Setup } from './types';

const POLL_MS = 500;
const TRIES = 180;

const IDEAS = {
  inFolder: ['Explain how this project is laid out', 'Run the tests, and fix one that fails'],
  without: ['Write a script that finds duplicate files, and test it'],
};

/** The API is among the parts that start again, so for a moment nothing answers. */
async function requireStarted(): Promise<true> {
  if ((await request<Setup>('GET', '/setup')).state !== 'closed') throw new Error('It is still starting.');
  await checkSession();
  return true;
}

export function TaskStep({ folder, onSent }: { folder?: string; onSent: () => void }) {
  const [, navigate] = useLocation();
  const [text, setText] = useState('');
  const [id] = useState(newKey);
  const started = useQuery({ queryKey: ['started'], queryFn: requireStarted, retry: TRIES, retryDelay: POLL_MS });
  const machines = useRead<List<Machine>>('/machines', [], { enabled: started.isSuccess });
  const problem = machines.data?.items.find((machine) => machine.problem)?.problem;
  const send = useMutation({
    mutationFn: () => request('POST', '/messages', { text, id }),
    onSuccess() {
      navigate('/chat');
      onSent();
    },
  });
  const maySend = started.isSuccess && text.trim() !== '';

  return (
    <form
      className="first-run-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (maySend) send.mutate();
      }}
    >
      <div className="field">
        <label htmlFor="task">{folder ? `Your task in ${folder.split('/').at(-1)}` : 'Your task'}</label>
        <textarea
          id="task"
          rows={4}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => isSubmitKey(event) && event.currentTarget.form?.requestSubmit()}
        />
      </div>
      <div className="row wrap" role="group" aria-label="Ideas">
        {IDEAS[folder ? 'inFolder' : 'without'].map((idea) => (
          <button key={idea} type="button" className="first-run-idea" onClick={() => setText(idea)}>
            {idea}
          </button>
        ))}
      </div>
      {problem && <Notice>On this machine {problem}.</Notice>}
      {started.error && (
        <Notice tone="red">
          Your choices are saved, but it has not come back. See the terminal in which it runs, or run{' '}
          <code>super-agent doctor</code>.
        </Notice>
      )}
      {send.error && <Notice tone="red">{send.error.message}</Notice>}
      <div className="row">
        <span className={`row grow ${started.isSuccess ? 'tone-green' : 'muted'}`} role="status">
          {started.isSuccess && <CircleCheck />}
          {started.isSuccess && 'Saved, and ready.'}
          {started.isPending && <LoaderCircle className="spin" />}
          {started.isPending && 'Saved. Starting with your model…'}
        </span>
        <Button kind="primary" type="submit" disabled={!maySend} busy={send.isPending}>
          Send
        </Button>
      </div>
    </form>
  );
}
