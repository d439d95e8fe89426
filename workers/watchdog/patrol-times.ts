import { messageOf } from '../../domain/errors.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { log } from '../../runtime/log.js';
import type { Spaces } from '../../store/database.js';

interface Known {
  name: string | null;
  /** The space's last patrol or, if that is later, the time at which it was found to have been added. */
  at: number;
  reading: boolean;
}

/** When each space was last patrolled. A space whose store does not answer keeps its old time, and delays no other. */
export class PatrolTimes {
  private known = new Map<string, Known>([[FIRST_SPACE, { name: null, at: 0, reading: false }]]);

  get spaces(): string[] {
    return [...this.known.keys()];
  }

  /** Resolves once the first space has answered. */
  async refresh(spaces: Spaces): Promise<void> {
    const listed = await spaces.list();
    this.known = new Map(
      listed.map(({ key, name }) => [
        key,
        Object.assign(this.known.get(key) ?? { at: Date.now(), reading: false }, { name }),
      ]),
    );
    for (const [key, known] of this.known) {
      if (key === FIRST_SPACE || known.reading) continue;
      known.reading = true;
      void this.read(spaces, key, known)
        .catch((error: unknown) =>
          log.warn({ space: key, problem: messageOf(error) }, "Could not read a space's store"),
        )
        .finally(() => (known.reading = false));
    }
    await this.read(spaces, FIRST_SPACE, this.known.get(FIRST_SPACE)!);
  }

  /** The names of the spaces that have gone this long without a patrol. That of an instance without spaces is null. */
  overdue(allowedMs: number): (string | null)[] {
    return [...this.known.values()].filter(({ at }) => Date.now() - at >= allowedMs).map(({ name }) => name);
  }

  private async read(spaces: Spaces, key: string, known: Known): Promise<void> {
    known.at = Math.max(known.at, Number((await spaces.get(key).read.incidents.patrolledAt()) ?? 0));
  }
}
