/** What each kind of need shows, and how it is settled in place. */
import { GitBranch } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { Action } from '../../components/action';
import { Button } from '../../components/button';
import { Composer } from '../../components/composer';
import { When } from '../../components/format';
import { Notice } from '../../components/states';
import { Badge } from '../../components/status';
import { Inline, Linked, Outside, Text } from '../../components/text';
import { toast } from '../../components/toasts';
import { request } from '../../data/client';
import { useSession } from '../../data/queries';
import type { Need } from '../../data/types';
import { accept, type Reported, say, writeTo } from './actions';

type Of<Kind> = { need: Extract<Need, { kind: Kind }> };

export function Approval({ need: { id, machine, action, why, rest, obstacle, expiresAt } }: Of<'approval'>) {
  const decide = (verdict: string) => () => request('POST', `/approvals/${id}`, { verdict });
  const rights = [
    ...action.read.map((path) => ['Read', path]),
    ...action.write.map((path) => ['Change', path]),
    ...action.hosts.map((host) => ['Reach', host]),
    ...action.secrets.map((name) => ['Use secret', name]),
    ...(action.sockets ? [['Use', 'Unix sockets']] : []),
  ];
  return (
    <>
      <p>
        It asks to{' '}
        {rest === null ? (
          'do this'
        ) : (
          <>
            run this on <strong>{machine}</strong>
          </>
        )}
        .{why && <span className="muted"> Its reason: “{why}”</span>}
      </p>
      <pre className="code">{action.command}</pre>
      {action.unsandboxed && <Notice>Without a sandbox, with all the rights of the machine’s owner.</Notice>}
      {rights.length > 0 && (
        <dl className="facts">
          {rights.map(([verb, what], index) => [
            <dt key={`${index} verb`}>{verb}</dt>,
            <dd key={index} className="mono">
              {what}
            </dd>,
          ])}
        </dl>
      )}
      {obstacle && <Text text={obstacle} />}
      <footer>
        {!obstacle && (
          <Action kind="primary" act={decide('once')} done="Approved">
            Approve
          </Action>
        )}
        {!obstacle && rest && (
          <Action
            act={decide('ticket')}
            done="Approved until the Ticket ends"
            title={`Allows ${rest}, until the Ticket ends`}
          >
            Approve for this Ticket
          </Action>
        )}
        <Action act={decide('denied')} done="Denied">
          Deny
        </Action>
        <span className="aside muted small">
          Expires <When at={expiresAt} />
        </span>
      </footer>
    </>
  );
}

export function Draft({ need: { id, letter, answer } }: Of<'draft'>) {
  const head = [`From: ${letter.mailbox}`, `To: ${letter.to.join(', ')}`, `Subject: ${letter.subject}`];
  return (
    <>
      <pre className="code">{[...head, ...(answer ? [`Your answer: ${answer}`] : []), '', letter.text].join('\n')}</pre>
      <footer>
        <Action kind="primary" act={() => say(`send ${id}`)} done="The chat will say when it has gone">
          Send
        </Action>
        <Action act={() => say(`discard ${id}`)}>Discard</Action>
      </footer>
    </>
  );
}

export function Incident({ need: { id, remedy, repairs, evidence } }: Of<'incident'>) {
  return (
    <>
      {repairs.length > 0 && <p className="muted">The Watchdog has {new Intl.ListFormat('en').format(repairs)}.</p>}
      <p>
        <Inline text={remedy} />
      </p>
      {evidence.length > 0 && (
        <pre className="code">
          <Linked text={evidence.join('\n')} />
        </pre>
      )}
      <footer>
        <Action data-settle act={() => request('POST', `/incidents/${id}/acknowledge`)} done="Acknowledged">
          Acknowledge
        </Action>
        <Link href="/system/watchdog" className="button quiet">
          Ask the Watchdog
        </Link>
      </footer>
    </>
  );
}

function Settlement({ need }: { need: Reported }) {
  const { id, kind } = need;
  const { role } = useSession();
  const steer = (verb: string) => () => request('POST', `/tickets/${id}/${verb}`);
  const dismiss = (
    <Action data-settle act={() => accept([need], 'Dismissed')}>
      Dismiss
    </Action>
  );
  const stop = (
    <Action act={steer('stop')} done="Stopped">
      Stop
    </Action>
  );
  switch (kind) {
    case 'result':
      return (
        <Action data-settle act={() => accept([need], 'Accepted')} kind="primary">
          Accept
        </Action>
      );
    case 'review':
      return dismiss;
    case 'failure':
      return (
        <>
          <Action kind="primary" act={steer('retry')} done="Trying again">
            Retry
          </Action>
          {dismiss}
        </>
      );
    case 'paused':
      return (
        <>
          <Action kind="primary" act={steer('resume')} done="Resumed">
            Resume
          </Action>
          {stop}
        </>
      );
    case 'budget':
      return (
        <>
          {role === 'owner' && (
            <Action kind="primary" act={() => say(`continue ${id}`)}>
              Continue with a fresh budget
            </Action>
          )}
          {stop}
        </>
      );
    case 'question':
      return null;
  }
}

const REPLIES: Partial<Record<Need['kind'], string>> = {
  result: 'Ask for changes',
  review: 'Ask for changes',
  failure: 'Give a hint',
  paused: 'Steer it',
};

export function Report({ need }: { need: Reported }) {
  const { id, kind, text, ticket } = need;
  const [replying, setReplying] = useState(false);
  const asks = kind === 'question';
  async function send(words: string, key: string) {
    await writeTo(id)(words, key);
    toast('Sent to its Worker');
  }
  return (
    <>
      {kind === 'paused' ? (
        <p>The Watchdog has paused it, because it seemed to be getting nowhere.</p>
      ) : (
        <Text text={text} fold={700} />
      )}
      {kind === 'review' && ticket.pull && <Outside href={ticket.pull} />}
      {(asks || replying) && (
        <Composer
          label={asks ? 'Your answer' : 'Your message'}
          placeholder={asks ? 'Answer…' : 'Tell it what to do…'}
          draft={`need ${id}`}
          autoFocus={replying}
          send={send}
        />
      )}
      {!asks && (
        <footer>
          <Settlement need={need} />
          {REPLIES[kind] && !replying && (
            <Button data-reply kind="quiet" onClick={() => setReplying(true)}>
              {REPLIES[kind]}
            </Button>
          )}
          {ticket.branch && (
            <Link href={`/tickets/${id}/diff`} className="aside" title="See the diff">
              <Badge>
                <GitBranch />
                <span className="truncate">{ticket.branch}</span>
              </Badge>
            </Link>
          )}
        </footer>
      )}
    </>
  );
}
