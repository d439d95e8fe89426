import { ApplicationFailure, Context } from '@temporalio/activity';
import { FIRST_SPACE, spaceOf } from '../domain/spaces/keys.js';
import { SpaceGone } from '../domain/spaces/spaces.js';
import type { Wakeup } from '../domain/workflows.js';
import { followChanges } from '../runtime/follow-changes.js';
import type { Database, Spaces } from '../store/database.js';

type Activity = (...args: unknown[]) => Promise<unknown>;
type Wake = (wakeup: Wakeup) => void;

/**
 * All spaces share the task queues. Each has activities of its own, which know only its store, and the id of the
 * workflow that asks for an activity says whose is run. `deleted` tells them to let go of whatever they keep open.
 */
export function activitiesInSpaces(
  spaces: Spaces,
  wake: Wake,
  create: (db: Database, wake: Wake, deleted: AbortSignal) => object,
): object {
  const created = new Map<string, Record<string, Activity>>();
  const isGone = async (space: string) =>
    space !== FIRST_SPACE && !(await spaces.list()).some(({ key }) => key === space);

  function forgetOnceDeleted(space: string, deletion: AbortController): void {
    const stopFollowing = followChanges(spaces.first.feed, {
      topics: ['settings'],
      failure: 'Could not check which spaces there are',
      async update() {
        if (!(await isGone(space))) return;
        stopFollowing();
        created.delete(space);
        deletion.abort();
      },
    });
  }

  function activitiesOf(space: string): Record<string, Activity> {
    if (!created.has(space)) {
      const deletion = new AbortController();
      created.set(space, { ...create(spaces.get(space), (wakeup) => wake({ space, ...wakeup }), deletion.signal) });
      if (space !== FIRST_SPACE) forgetOnceDeleted(space, deletion);
    }
    return created.get(space)!;
  }

  const dispatch =
    (name: string): Activity =>
    async (...args) => {
      const space = spaceOf(Context.current().info.workflowExecution!.workflowId);
      try {
        return await activitiesOf(space)[name]!(...args);
      } catch (error) {
        if (!(await isGone(space).catch(() => false))) throw error;
        // A late signal or Schedule has started this workflow. The deletion runs once more, and ends whatever is left.
        wake({ space: FIRST_SPACE, workflow: 'spaceDeletion', key: space, reason: 'sweep' });
        throw ApplicationFailure.create({ message: new SpaceGone().message, nonRetryable: true, category: 'BENIGN' });
      }
    };
  return Object.fromEntries(Object.keys(activitiesOf(FIRST_SPACE)).map((name) => [name, dispatch(name)]));
}
