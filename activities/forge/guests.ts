/** On the forge as everywhere, a guest's words are withheld from a Worker unless a member points at them. */
import { withoutMarker } from '../../channels/github/forge.js';
import { whoIs } from '../../channels/github/people.js';
import type { Account, Comment, Issue } from '../../channels/github/shapes.js';
import { Refusal } from '../../domain/errors.js';
import { FORGE, issueKey, namesIssue } from '../../domain/forge/forge.js';
import { AGENT } from '../../domain/messages/triggers.js';
import { minute } from '../cards.js';
import type { ForgeJob } from './job.js';

const MAX_REQUESTS = 50;
export const WITHHELD = "(a guest's, withheld; a member can point you at it with its link)";

/**
 * Decides for each issue and comment whether this Job's Worker is shown it. A member points at an issue by asking in it
 * or by naming it, and at a comment by its link.
 */
export async function guestFilterFor({ db: { read }, forge, repository, settings, ticket }: ForgeJob) {
  const asked = [
    await read.triggers.get(ticket.mandate.trigger),
    ...(await read.inbox.requests(ticket.id, MAX_REQUESTS)),
  ].filter(({ kind }) => kind === 'request');
  const threads = await Promise.all(asked.map(({ thread }) => read.threads.get(thread)));
  const words = asked.map(({ text }) => text).join('\n');
  const linksTo = (url: string) =>
    words
      .split(url)
      .slice(1)
      .some((after) => !/^\d/.test(after));

  async function show(said: { body: string; user: Account | null }, pointedAt: boolean) {
    if (await forge.wrote(said)) return { author: AGENT, open: true };
    const { name, role } = await whoIs(settings, said.user, repository);
    return role === 'guest' && !pointedAt ? { author: 'a guest', open: false } : { author: name, role, open: true };
  }

  return {
    issue(issue: Issue) {
      const { number, html_url: url } = issue;
      const isHere = threads.some(({ channel, key }) => channel === FORGE && key === issueKey(repository.name, number));
      return show(issue, isHere || namesIssue(words, repository.name, number) || (url !== '' && linksTo(url)));
    },
    async comment(kind: string, said: Pick<Comment, 'body' | 'user' | 'html_url'>, at = 0, more: object = {}) {
      const { open, ...who } = await show(said, said.html_url.includes('#') && linksTo(said.html_url));
      return {
        at,
        card: {
          kind,
          ...who,
          at: minute(new Date(at)),
          url: said.html_url,
          ...(open && more),
          text: open ? withoutMarker(said.body) : WITHHELD,
        },
      };
    },
  };
}

/** A guest's code, and what it printed, are a guest's words. */
export async function readablePull(job: ForgeJob, number: number) {
  const pull = await job.repository.pull(number);
  if (!(await (await guestFilterFor(job)).issue(pull)).open) throw new Refusal(`#${number} is ${WITHHELD}`);
  return pull;
}
