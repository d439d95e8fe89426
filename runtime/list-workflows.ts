import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { FIRST_SPACE, inSpace, spaceOf } from '../domain/spaces/keys.js';

/** Lists those of a space's workflows that match the query. The first space's ids have no prefix to ask Temporal for. */
export async function* listWorkflows(
  temporal: Client,
  space: string,
  query: string,
): AsyncGenerator<WorkflowExecutionInfo> {
  const own = space === FIRST_SPACE ? query : `${query} AND WorkflowId STARTS_WITH '${inSpace(space, '')}'`;
  for await (const each of temporal.workflow.list({ query: own })) if (spaceOf(each.workflowId) === space) yield each;
}
