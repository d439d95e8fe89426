/**
 * One round on a repository: take in what webhooks have brought, poll if it is time, and check the watched pull
 * requests and branch.
 */
import { setForgeProduct } from '../../runtime/channel-names.js';
import type { Listener, ListenerIntake } from '../channel.js';
import { Declined } from './declined.js';
import { Forge } from './forge.js';
import type { ForgeEvent } from './events.js';
import { hear } from './hear.js';
import { poll } from './poll.js';
import { Repository } from './repository.js';
import { DEFAULT_BRANCH, type Notes, type Round } from './round.js';
import { watchDefaultBranch, watchPull } from './watch.js';

const NO_LOGIN =
  'The token may not read its own account, so mentions of its login, assignments and requests for review are not recognised; give it read:user, then restart.';

function markDue({ notes, followed }: Round, commit?: string): void {
  for (const name of [DEFAULT_BRANCH, ...followed.map(({ number }) => String(number))]) {
    // A commit that no note knows yet may be any branch's new tip, so then everything is checked.
    const isOthers =
      commit && Object.entries(notes.watched).some(([other, each]) => other !== name && each.commit === commit);
    if (!isOthers || notes.watched[name]?.commit === commit) notes.dueAt[name] = 0;
  }
}

async function watchDue(round: Round, repository: Repository): Promise<void> {
  const { watched, dueAt } = round.notes;
  const wanted = new Set([DEFAULT_BRANCH, ...round.followed.map(({ number }) => String(number))]);
  for (const name of [...Object.keys(watched), ...Object.keys(dueAt)].filter((each) => !wanted.has(each))) {
    delete watched[name];
    delete dueAt[name];
  }

  for (const [name, each] of Object.entries(watched)) {
    if ((each.overdueAt ?? Infinity) > Date.now()) continue;
    each.overdueAt = undefined;
    dueAt[name] = 0;
  }

  let declined: Error | undefined;
  for (const name of [...wanted].filter((each) => (dueAt[each] ?? Infinity) <= Date.now())) {
    const checking =
      name === DEFAULT_BRANCH ? watchDefaultBranch(round, repository) : watchPull(round, repository, Number(name));
    // A pull request that has been deleted must not keep the others from being checked.
    const waitMs = await checking.catch((error: unknown) => {
      if (!(error instanceof Declined)) throw error;
      declined = error;
      return Infinity;
    });
    if (waitMs === Infinity) delete dueAt[name];
    else dueAt[name] = Date.now() + waitMs;
  }
  if (declined) throw declined;
}

async function pollAndWatch(round: Round): Promise<number | null> {
  const { notes, listed, settings } = round;
  if (!listed) {
    // The cursors are reset, so that if the repository is listed again, what happened in between is not taken in.
    Object.assign(notes, { listedAt: undefined, began: undefined, seen: undefined, dueAt: {} });
    return null;
  }
  // This time is noted before the first request, so that what people ask while the credential is still wrong is taken
  // in later.
  const listedAt = (notes.listedAt ??= Date.now());
  if (notes.began === undefined) {
    const sinceMs = Date.now() - listedAt;
    notes.began = Math.floor(((await listed.describe()).now - sinceMs) / 1000) * 1000;
  }
  const { began } = notes;
  await round.intake.setHealth('github account', (await round.forge?.login()) ? null : NO_LOGIN);
  if (round.forge) setForgeProduct(await round.forge.product());
  const every = settings.github.poll;
  const pollAt = () => (every === null ? Infinity : (notes.polledAt ?? 0) + every);
  if (pollAt() <= Date.now()) {
    markDue(round);
    await poll(round, listed, began);
    notes.polledAt = Date.now();
  }
  await watchDue(round, listed);
  const overdueAt = Object.values(notes.watched).map((each) => each.overdueAt ?? Infinity);
  const nextAt = Math.min(pollAt(), ...Object.values(notes.dueAt), ...overdueAt);
  return nextAt === Infinity ? null : Math.max(1, nextAt - Date.now());
}

export async function openListener(
  forge: Forge | undefined,
  repo: string,
  stored: unknown,
  intake: ListenerIntake,
): Promise<Listener> {
  const settings = await intake.settings();
  const notes = (stored as Notes | null) ?? { watched: {}, dueAt: {}, asked: [] };
  const listed = settings.repos.some(({ name }) => name === repo) ? forge?.repository(repo) : undefined;
  const round = { repo, settings, intake, notes, forge, listed, followed: await intake.followed(repo) };
  return {
    notes,
    async take(arrival) {
      const forgeEvent = arrival as ForgeEvent;
      if (forgeEvent.type === 'changed') markDue(round, forgeEvent.commit);
      else await hear(round, forgeEvent);
    },
    poll: () => pollAndWatch(round),
  };
}
