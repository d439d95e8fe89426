/** Whether two people have asked for the same work, and what they are told if so. No model is asked. */
import type { Words } from '../language.js';
import type { Trigger } from '../messages/triggers.js';
import { workspacesOf, type Ticket } from './tickets.js';
import { titleOf } from './titles.js';
import { differInLabels, type Gist, gistOf, isAlike, sharesMost, sizeOf } from './wording.js';

/** The message that started a Ticket. `text` is null if it is long, or if it started other Tickets too. */
export type Asking = Pick<Trigger, 'files' | 'about'> & { text: string | null };

/** A Ticket as some reader sees it. What is only shared of a Ticket comes without its request. */
export interface Work {
  ticket: Ticket;
  request?: Asking | null;
}

/** A shorter request, such as "go ahead", means little without the goal that the Router made of it. */
const TELLING_WORDS = 3;

/** Such words mean something else for each person, or in each Thread. */
const OWN = /\bmy\b|我的/i;
const POINTING = /\b(?:this|these|here|above|attached)\b|^\W*\w+ (?:it|that|them)\b|这|那个|上面|附件/i;

const NOTHING: Gist = new Set();

function gistsOf({ ticket: { title, goal, withheld }, request }: Work, isSameThread: boolean) {
  const read = (text?: string | null) =>
    !text || OWN.test(text) || (!isSameThread && POINTING.test(text)) ? NOTHING : gistOf(text);
  // The start of a goal says nothing that the goal does not, and may be all that two goals have in common.
  const isCutFromGoal = !withheld && title === titleOf(goal);
  return { request: read(request?.text), goal: read(goal), title: read(title), isCutFromGoal };
}

const filesOf = ({ request }: Work) => (request?.files ?? []).map(({ name, size }) => `${name} ${size}`);

const areDisjoint = (one: string[], other: string[]) =>
  one.length > 0 && other.length > 0 && !one.some((each) => other.includes(each));

/** The same words about two repositories, two attachments or two issues ask for two things. */
function differInSubject(one: Work, other: Work): boolean {
  const subjects = ({ ticket, request }: Work) => (request?.about ? [ticket.thread] : []);
  return [({ ticket }: Work) => workspacesOf(ticket), filesOf, subjects].some((of) => areDisjoint(of(one), of(other)));
}

/** `seen` must hold only what the readers of `own` may see, since the answer is told to them. */
export function isSameWork(own: Work, seen: Work): boolean {
  if (differInSubject(own, seen)) return false;
  const isSameThread = own.ticket.thread === seen.ticket.thread;
  const [mine, theirs] = [gistsOf(own, isSameThread), gistsOf(seen, isSameThread)];
  if (seen.ticket.withheld) return [mine.title, mine.goal, mine.request].some((each) => isAlike(each, theirs.title));

  if (differInLabels(mine.request, theirs.request)) return false;
  if (isAlike(mine.goal, theirs.goal)) return true;
  const isAskedAlike = isAlike(mine.request, theirs.request);
  if (isAskedAlike && sizeOf(mine.request) >= TELLING_WORDS) return true;
  const isNamedAlike = !mine.isCutFromGoal && !theirs.isCutFromGoal && isAlike(mine.title, theirs.title);
  return (isAskedAlike || isNamedAlike) && sharesMost(mine.goal, theirs.goal);
}

/** Only a Ticket of the team's can be joined. One that is shared can be watched. */
export function tellOfSameWork(own: string, { id, title, withheld }: Ticket, person: string): Words {
  const choices = withheld
    ? {
        en: `Say \`stop ${own}\` to leave it to them; \`status ${id}\` shows how theirs is going.`,
        zh: `回复 \`stop ${own}\` 就交给对方去做，\`status ${id}\` 可以查看对方的进展。`,
      }
    : {
        en: `Say \`join ${id}\` to stop yours and get that one's result, or \`stop ${own}\` just to stop yours.`,
        zh: `回复 \`join ${id}\` 会停止你的任务，改为接收那个任务的结果；回复 \`stop ${own}\` 则只停止你的任务。`,
      };
  return {
    en: `${person} has asked for what looks like the same work: ${id} (${title}). I am doing both for now. ${choices.en}`,
    zh: `${person} 好像也提出了同样的任务：${id}（${title}）。目前两个都在做。${choices.zh}`,
  };
}

export const tellOfJoining = (id: string): Words => ({
  en: `You will get the result of ${id} too.`,
  zh: `${id} 的结果也会发给你。`,
});

export const tooLateToJoin = (id: string): Words => ({
  en: `${id} has ended, so I have changed nothing. \`status ${id}\` shows how it ended.`,
  zh: `${id} 已经结束，所以我没有做任何改动。\`status ${id}\` 可以查看它的结局。`,
});
