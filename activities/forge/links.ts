/** Makes the pull requests of one Ticket name each other, so that nobody merges one in ignorance of the rest. */
import { Declined } from '../../channels/github/declined.js';
import { markerIn, withoutMarker } from '../../channels/github/forge.js';
import { withLinks } from '../../domain/forge/pull-description.js';
import { pullsOf } from '../../domain/tickets/tickets.js';
import type { ForgeJob } from './job.js';

/** It can be repeated. Returns what the Worker must know, which is nothing unless the forge has declined. */
export async function linkPulls({ db, forge, settings, ticket: { id } }: ForgeJob): Promise<string> {
  const pulls = pullsOf(await db.read.tickets.get(id)).filter(
    ({ repo, open, merged }) => (open || merged) && settings.repos.some(({ name }) => name === repo),
  );
  if (pulls.length < 2) return '';
  try {
    const described = await Promise.all(
      pulls.map(async (pull) => ({ ...pull, isPrivate: (await forge.repository(pull.repo).describe()).isPrivate })),
    );
    for (const host of described.filter(({ own, open }) => own && open)) {
      const repository = forge.repository(host.repo);
      const pull = await repository.pull(host.number);
      const before = withoutMarker(pull.body);
      const others = described.filter((each) => each !== host);
      const after = withLinks(before, host, others);
      if (after !== before)
        await repository.describePull(pull, { body: forge.signed(after, markerIn(pull.body) ?? id) });
    }
    return '';
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    return ` Your pull requests could not be linked to each other (${error.message}), so say that they belong together.`;
  }
}
