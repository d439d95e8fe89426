import { Context } from '@temporalio/activity';
import { FIRST_SPACE, spaceOf } from '../domain/spaces/keys.js';
import type { Wakeup } from '../domain/workflows.js';
import type { Database, Spaces } from '../store/database.js';

type Activity = (...args: unknown[]) => Promise<unknown>;
type Wake = (wakeup: Wakeup) => void;

/**
 * All spaces share the task queues. Each has activities of its own, which know only its store, and the id of the
 * workflow that asks for an activity says whose is run.
 */
export function activitiesInSpaces(spaces: Spaces, wake: Wake, create: (db: Database, wake: Wake) => object): object {
  const created = new Map<string, Record<string, Activity>>();

  function activitiesOf(space: string): Record<string, Activity> {
    if (!created.has(space))
      created.set(space, { ...create(spaces.get(space), (wakeup) => wake({ space, ...wakeup })) });
    return created.get(space)!;
  }

  const dispatch =
    (name: string): Activity =>
    (...args) =>
      activitiesOf(spaceOf(Context.current().info.workflowExecution!.workflowId))[name]!(...args);
  return Object.fromEntries(Object.keys(activitiesOf(FIRST_SPACE)).map((name) => [name, dispatch(name)]));
}
