/** The two channels of a run, from the people's side. */
import type { Accepted, Said } from '../support/agent.js';
import { type FakeSlack, type Post, signedBySlack } from '../support/slack.js';
import type { Call } from './call.js';
import { slackIdOf, SPACES } from './organisation.js';
import type { Random } from './random.js';
import { isAddressed, type Story, storyIn } from './workload.js';

/** Slack's own, before it sends an event again. */
const SLACK_PATIENCE_MS = 3000;

const scopeOf = ({ kind, space }: Story) => SPACES[space][kind === 'overheard' ? 'overheard' : 'usual'];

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

async function messagesIn(thread: string | undefined, call: Call): Promise<Said[] | undefined> {
  return thread ? (await call<{ items: Said[] }>(`/v1/threads/${thread}/messages?limit=1000`))?.items : [];
}

const agentsOf = (messages: Said[]) => messages.filter(({ from }) => from === 'agent').map(({ text }) => text);

function webLine(story: Story, call: Call): Line {
  const key = story.direct ? undefined : story.name;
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
    heard: () => messagesIn(thread, call).then((messages) => messages && agentsOf(messages)),
  };
}

/**
 * An owner's questions to the Watchdog share a Thread, and are answered in turn. The last gets any answers that are left over.
 */
function watchdogLine({ name }: Story, call: Call): Line {
  let thread: string | undefined;
  return {
    write: (text) => async () => {
      const body = JSON.stringify({ id: name, text });
      const accepted = await call<Accepted>('/v1/watchdog/messages', { method: 'POST', body });
      thread ??= accepted?.thread;
      return accepted;
    },
    async heard() {
      const messages = (await messagesIn(thread, call)) ?? [];
      const questions = messages.filter(({ from }) => from !== 'agent');
      const turn = questions.findIndex(({ text }) => storyIn(text) === name);
      return turn < 0 ? [] : agentsOf(messages).slice(turn, turn + 1 < questions.length ? turn + 1 : undefined);
    },
  };
}

/** Each attempt goes by Socket Mode or by the Events API. */
function slackLine(story: Story, call: Call, slack: FakeSlack, random: Random): Line {
  const mention = isAddressed(story) && !story.direct ? '<@UAGENT> ' : '';
  const user = slackIdOf(story.author);
  let root: Post | undefined;
  return {
    write(text) {
      const event = slack.add(story.direct ? user.replace('U', 'D') : scopeOf(story), mention + text, {
        user,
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

/** `call` is the author's own. */
export function lineFor(story: Story, call: Call, slack: FakeSlack, random: Random): Line {
  if (story.kind === 'watchdog') return watchdogLine(story, call);
  return story.channel === 'web' ? webLine(story, call) : slackLine(story, call, slack, random);
}
