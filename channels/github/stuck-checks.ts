/**
 * Reports, once each, a pull request's checks that will not end by themselves. No change to the code would help them.
 */
import { oneLine } from '../../domain/text.js';
import { CI_STUCK_EVENT } from '../../domain/messages/triggers.js';
import { digest } from '../common/digest.js';
import type { Check } from './checks.js';
import { tellFact } from './post.js';
import type { Round, Watched } from './round.js';

const MAX_NAMED = 5;
const OVERDUE = 'is taking very long; see whether a runner or a service is down';

/** Nothing reports that a runner is gone, so a check that is pending for as long as a Job may run counts as stuck. */
export function withOverdue({ settings }: Round, watched: Watched, checks: Check[]): Check[] {
  const isOpen = checks.length === 0 || checks.some(({ state }) => state === 'pending');
  watched.pendingSince = isOpen ? (watched.pendingSince ?? Date.now()) : undefined;
  const overdueAt = watched.pendingSince && watched.pendingSince + settings.limits.jobTime;
  const isOverdue = overdueAt !== undefined && overdueAt <= Date.now();
  watched.overdueAt = isOverdue ? undefined : overdueAt;
  if (!isOverdue) return checks;
  return checks.map((check) =>
    check.state === 'pending' ? { ...check, state: 'needs a person', needs: OVERDUE } : check,
  );
}

/** Whoever wrote the check chose these words, so they cannot become a link or other markup. */
const asCode = (text: string, maxChars: number) => `\`${oneLine(text.replaceAll('`', "'"), maxChars)}\``;

function describe({ name, needs, summary, url }: Check): string {
  const said = summary.trim() && ` It says: ${asCode(summary, 200)}`;
  return `- ${asCode(name, 60)} ${needs}.${said} ${/^https?:\/\/\S+$/.test(url) ? url : ''}`.trimEnd();
}

/** Returns the milliseconds until the checks should be read again. */
export async function watchStuck(
  round: Round,
  thread: string,
  url: string,
  watched: Watched,
  checks: Check[],
): Promise<number> {
  const { github } = round.settings;
  const told = watched.toldStuck ?? [];
  const fresh = checks.filter(({ name, state }) => state === 'needs a person' && !told.includes(name));
  watched.stuckSince = fresh.length > 0 ? (watched.stuckSince ?? Date.now()) : undefined;
  const settlesInMs = (watched.stuckSince ?? Infinity) + github.settle - Date.now();
  if (settlesInMs > 0) return settlesInMs;

  const names = fresh.map(({ name }) => name).sort();
  await tellFact(round, thread, {
    key: `stuck/${watched.commit}/${digest(names.join('\n'))}`,
    event: CI_STUCK_EVENT,
    text: [
      `CI on ${url} needs a person:`,
      ...fresh.slice(0, MAX_NAMED).map(describe),
      ...(fresh.length > MAX_NAMED ? [`- and ${fresh.length - MAX_NAMED} more`] : []),
    ].join('\n'),
  });
  Object.assign(watched, { toldStuck: [...told, ...names], stuckSince: undefined });
  return Infinity;
}
