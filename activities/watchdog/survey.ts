import pMap from 'p-map';
import type { Settings } from '../../domain/settings/settings.js';
import type { Finding, WorkflowTarget } from '../../domain/watchdog/findings.js';
import type { IncidentKind } from '../../domain/watchdog/incidents.js';
import { keyOfWorkflow, TASK_QUEUE, WATCHDOG_QUEUE, workflowId, type WorkflowType } from '../../domain/workflows.js';
import { listWorkflows } from '../../runtime/list-workflows.js';
import type { WatchdogDependencies } from './dependencies.js';
import { describeExecution, type Execution } from './executions.js';

const MAX_RUNNING = 5000;
export const AT_ONCE = 8;

/** One reading of the system's state, which asks Temporal about each workflow at most once. */
export class Survey {
  private readonly executions = new Map<string, Promise<Execution>>();

  constructor(
    readonly dependencies: WatchdogDependencies,
    readonly settings: Settings,
  ) {}

  /** Whether something that began then has taken longer than `watchdog.patience`. */
  isOverdue(since: Date | undefined, extraMs = 0): boolean {
    return since !== undefined && Date.now() - since.getTime() >= this.settings.watchdog.patience + extraMs;
  }

  execution({ workflow, key }: WorkflowTarget): Promise<Execution> {
    const id = workflowId(this.dependencies.db.space, workflow, key);
    const execution = this.executions.get(id) ?? describeExecution(this.dependencies.temporal, id);
    this.executions.set(id, execution);
    return execution;
  }

  /** The running workflows, except the patrol itself. Temporal's list lags a little, so callers must check each one. */
  async running(): Promise<WorkflowTarget[]> {
    const targets: WorkflowTarget[] = [];
    const query = `ExecutionStatus = 'Running' AND TaskQueue IN ('${TASK_QUEUE}', '${WATCHDOG_QUEUE}') AND WorkflowType != 'watchdog'`;
    const { temporal, db } = this.dependencies;
    for await (const { type, workflowId: id } of listWorkflows(temporal, db.space, query)) {
      if (targets.push({ workflow: type as WorkflowType, key: keyOfWorkflow(id, type) }) === MAX_RUNNING) break;
    }
    return targets;
  }
}

export interface Check {
  /** What the check can find. If it fails or is left out of a patrol, incidents of these kinds stay as they are. */
  kinds: IncidentKind[];
  /**
   * The check compares the store with Temporal. The two are never read at the same instant, so its findings are
   * confirmed by a second run. Such a check also assumes that a Temporal worker is running.
   */
  compares?: true;
  find(survey: Survey): Promise<Finding[]>;
}

export async function findAmong<T>(
  items: readonly T[],
  findIn: (item: T) => Promise<Finding | Finding[] | undefined>,
): Promise<Finding[]> {
  return (await pMap(items, findIn, { concurrency: AT_ONCE })).flatMap((found) => found ?? []);
}
