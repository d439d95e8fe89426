/** The two channels of a run, from the people's side. */
import { type Accepted, type Said, TOKEN } from '../support/agent.js';
import { type FakeSlack, type Post, signedBySlack } from '../support/slack.js';
import type { Random } from './random.js';
import type { Stage } from './stage.js';
import { isAddressed, type Story } from './workload.js';

const ANSWER_PATIENCE_MS = 10_000;
/** Slack's own, before it sends an event again. */
const SLACK_PATIENCE_MS = 3000;

/** The scope that a rule has the Router listen to. */
export const OVERHEARD = 'CDEV';
const scopeOf = ({ kind }: Story) => (kind === 'overheard' ? OVERHEARD : 'COPS');

/** The web channel names the Trigger. Slack's only says yes. */
export interface Receipt {
  trigger?: string;
}

/** One story's Thread. */
export interface Line {
  /** Writes a message, and returns what makes one attempt at delivering it. */
  write(text: string): () => Promise<Receipt | undefined>;
  /** What the agent has said there, or nothing while that cannot be had. */
  heard(): Promise<string[] | undefined>;
}

/** Calls one of the APIs. There is no result if it is down, or says that something behind it is. */
export function callerOf(ports: number[], stage: Stage, random: Random) {
  return async <T>(path: string, init: RequestInit = {}): Promise<T | undefined> => {
    const answer = await fetch(`http://127.0.0.1:${random.pick(ports)}${path}`, {
      headers: { authorization: `Bearer ${TOKEN}` },
      signal: AbortSignal.timeout(ANSWER_PATIENCE_MS),
      ...init,
    })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => undefined);
    if (!answer || answer.status === 503) return undefined;
    if (answer.status < 300) return JSON.parse(answer.text) as T;
    stage.surprises.add(`${path} answered ${answer.status}: ${answer.text}`);
    return undefined;
  };
}

export type Call = ReturnType<typeof callerOf>;

export function webLine(story: Story, call: Call): Line {
  // A top-level message in a chat gets its Thread from the answer, so nothing can overtake it.
  const key = story.direct && !story.reordered ? undefined : story.name;
  let thread: string | undefined;
  return {
    write(text) {
      const id = `${story.name}/${text}`;
      const body = JSON.stringify({
        id,
        text,
        thread: key ?? thread,
        scope: scopeOf(story),
        addressed: isAddressed(story),
      });
      return async () => {
        const accepted = await call<Accepted>('/v1/messages', { method: 'POST', body });
        thread ??= accepted?.thread;
        return accepted;
      };
    },
    async heard() {
      const page = thread ? await call<{ items: Said[] }>(`/v1/threads/${thread}/messages`) : { items: [] };
      return page?.items.filter(({ from }) => from === 'agent').map(({ text }) => text);
    },
  };
}

/** Each attempt goes by Socket Mode or by the Events API. */
export function slackLine(story: Story, call: Call, slack: FakeSlack, random: Random): Line {
  const mention = isAddressed(story) && !story.direct ? '<@UAGENT> ' : '';
  let root: Post | undefined;
  return {
    write(text) {
      const event = slack.add(story.direct ? 'DADA' : scopeOf(story), mention + text, {
        user: 'UADA',
        thread_ts: root?.ts,
      });
      root ??= event;
      const body = JSON.stringify({ type: 'event_callback', event });
      return () =>
        random.chance(0.5)
          ? call<Receipt>('/webhooks/slack', { method: 'POST', body, headers: signedBySlack(body) })
          : slack.emit(event, SLACK_PATIENCE_MS).then(
              () => ({}),
              () => undefined,
            );
    },
    heard: () => Promise.resolve(root ? slack.replies(root).map(({ text }) => text) : []),
  };
}
