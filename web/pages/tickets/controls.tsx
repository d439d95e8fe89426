import { Hand, Pause, Play, RotateCcw, Square, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { Action } from '../../components/action';
import { Button } from '../../components/button';
import { Copyable } from '../../components/copy';
import { Field, FormDialog } from '../../components/dialog';
import { request } from '../../data/client';
import { useAction, useSession } from '../../data/queries';
import type { Ticket } from '../../data/types';
import { personOf, titleOf } from './title';

export const isOpen = ({ status }: Ticket) => ['queued', 'working', 'waiting'].includes(status);

function Stop({ ticket, onClose }: { ticket: Ticket; onClose: () => void }) {
  const stop = useAction(() => request('POST', `/tickets/${ticket.id}/stop`).then(onClose), { inPlace: true });
  return (
    <FormDialog
      title="Stop this Ticket?"
      submit="Stop it"
      danger
      action={stop}
      onSubmit={() => stop.mutate()}
      onClose={onClose}
    >
      <p className="goal">{titleOf(ticket)}</p>
      <p className="muted">
        Its Worker, its subagents and all its running commands end at once. Its files stay, and{' '}
        {ticket.private ? `${personOf(ticket)} is told and can retry it` : 'it can be retried'}.
      </p>
    </FormDialog>
  );
}

export function Controls({ ticket }: { ticket: Ticket }) {
  const { id, status, pausedBy, takenOverBy, folder } = ticket;
  const [stopping, setStopping] = useState(false);
  const post = (verb: string) => () => request('POST', `/tickets/${id}/${verb}`);
  const { role } = useSession();
  if (id.startsWith('sub_') || (ticket.private && (role !== 'owner' || !isOpen(ticket)))) return null;
  // Of the steering, an owner has only the resuming of what the Watchdog has paused.
  const mayPauseOrResume = !takenOverBy && (!ticket.private || pausedBy === 'watchdog');
  if (!isOpen(ticket))
    return (
      (status === 'failed' || status === 'stopped') && (
        <Action icon={RotateCcw} act={post('retry')}>
          Retry
        </Action>
      )
    );
  return (
    <>
      {mayPauseOrResume &&
        (pausedBy ? (
          <Action icon={Play} act={post('resume')}>
            Resume
          </Action>
        ) : (
          <Action icon={Pause} act={post('pause')}>
            Pause
          </Action>
        ))}
      {!takenOverBy && folder && (
        <Action icon={Hand} act={post('take-over')}>
          Take over
        </Action>
      )}
      <Button icon={Square} onClick={() => setStopping(true)}>
        Stop
      </Button>
      {stopping && <Stop ticket={ticket} onClose={() => setStopping(false)} />}
    </>
  );
}

function HandBackForm({ id, onClose }: { id: string; onClose: () => void }) {
  const handBack = useAction((body: object) => request('POST', `/tickets/${id}/hand-back`, body).then(onClose), {
    inPlace: true,
  });
  return (
    <FormDialog title="Hand it back" submit="Hand back" action={handBack} onSubmit={handBack.mutate} onClose={onClose}>
      <Field
        label="What have you changed, and what is left?"
        hint="Optional. In a git clone its Worker is also told which commits and files are new."
      >
        {(ids) => <textarea {...ids} name="note" rows={4} />}
      </Field>
    </FormDialog>
  );
}

export function HandBack({ id }: { id: string }) {
  const [handing, setHanding] = useState(false);
  return (
    <>
      <Button kind="primary" icon={Undo2} onClick={() => setHanding(true)}>
        Hand back
      </Button>
      {handing && <HandBackForm id={id} onClose={() => setHanding(false)} />}
    </>
  );
}

export function TakenOver({ ticket }: { ticket: Ticket }) {
  const { takenOverBy, machine, folder, branch } = ticket;
  const { name } = useSession();
  return (
    <section className="card need held" aria-label="Taken over">
      <header>
        <Hand className="tone-blue" />
        <h3>{takenOverBy === name ? 'You have' : `${takenOverBy} has`} taken over</h3>
      </header>
      <p className="muted">Its Worker waits, though commands that it had started run on.</p>
      <dl className="facts">
        <dt>Machine</dt>
        <dd className="mono">{machine}</dd>
        <dt>Folder</dt>
        <dd>
          <Copyable text={folder ?? ''} what="folder" />
        </dd>
        {branch && (
          <>
            <dt>Branch</dt>
            <dd>
              <Copyable text={branch} what="branch" />
            </dd>
          </>
        )}
      </dl>
      <footer>
        <HandBack id={ticket.id} />
      </footer>
    </section>
  );
}
