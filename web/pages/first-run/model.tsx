import { useMutation } from '@tanstack/react-query';
import { CircleCheck } from 'lucide-react';
import { useState } from 'react';
import { Button } from '../../components/button';
import { Notice } from '../../components/states';
import { request } from '../../data/client';
import { MODEL_PATIENCE_MS, type ModelChoice, type Setup } from './types';

type Provider = Setup['providers'][number];

const asTyped = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };

function Fields({ provider, onChosen }: { provider: Provider; onChosen: (choice: ModelChoice) => void }) {
  const { name, keysAt, hint } = provider;
  const [choice, setChoice] = useState({ baseUrl: provider.baseUrl, key: '', model: provider.model ?? '' });
  const listing = useMutation({ mutationFn: () => request<{ models: string[] }>('POST', '/setup/models', choice) });
  const check = useMutation({
    mutationFn: () => request<{ durationMs: number }>('POST', '/setup/check', choice, MODEL_PATIENCE_MS),
  });
  const field = (which: keyof typeof choice) => ({
    ...asTyped,
    id: which,
    value: choice[which],
    onChange({ target }: { target: HTMLInputElement }) {
      setChoice({ ...choice, [which]: target.value });
      check.reset();
    },
  });

  return (
    <form
      className="first-run-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (check.isSuccess) onChosen(choice);
        else if (!check.isPending) check.mutate();
      }}
    >
      {!keysAt && (
        <div className="field">
          <label htmlFor="baseUrl">Address</label>
          <input {...field('baseUrl')} required inputMode="url" />
          <small className="muted">{hint}</small>
        </div>
      )}
      <div className="field">
        <label htmlFor="key">{keysAt ? 'Key' : 'Key, if it needs one'}</label>
        <input {...field('key')} type="password" required={keysAt !== undefined} />
        <small className="muted">
          It is kept in a private file on the server.{' '}
          {keysAt && (
            <a href={keysAt} target="_blank" rel="noreferrer">
              Get one from {name}
            </a>
          )}
        </small>
      </div>
      <div className="field">
        <label htmlFor="model">Model</label>
        {/* The list is only a help. Whatever keeps it from coming, the check will say. */}
        <input {...field('model')} required list="models" onFocus={() => (choice.key || !keysAt) && listing.mutate()} />
        <datalist id="models">
          {listing.data?.models.map((model) => (
            <option key={model} value={model} />
          ))}
        </datalist>
      </div>
      {check.error && <Notice tone="red">{check.error.message}</Notice>}
      <div className="row">
        <span className={`row grow ${check.data ? 'tone-green' : 'muted'}`} role="status">
          {check.data && <CircleCheck />}
          {check.data && `It called a tool in ${(check.data.durationMs / 1000).toFixed(1)} s.`}
          {check.isPending && 'Asking it to call a tool…'}
          {check.isIdle &&
            (keysAt ? 'The check makes one short call.' : 'The check makes a short call, and perhaps a long one.')}
        </span>
        <Button kind="primary" type="submit" busy={check.isPending}>
          {check.isSuccess ? 'Continue' : 'Check'}
        </Button>
      </div>
    </form>
  );
}

export function ModelStep({ providers, onChosen }: { providers: Provider[]; onChosen: (choice: ModelChoice) => void }) {
  const [chosen, choose] = useState(providers[0]!);
  const hostedFirst = [...providers].sort((a, b) => Number(!a.keysAt) - Number(!b.keysAt));
  return (
    <div className="first-run-form">
      <div className="first-run-providers" role="radiogroup" aria-label="Provider">
        {hostedFirst.map((provider) => (
          <label key={provider.name} className="card row">
            <input type="radio" name="provider" checked={provider === chosen} onChange={() => choose(provider)} />
            {provider.name}
          </label>
        ))}
      </div>
      {/* Made anew for each provider, so that one's key is never sent to another. */}
      <Fields key={chosen.name} provider={chosen} onChosen={onChosen} />
    </div>
  );
}
