/** Workflows that are broken, or gone. */
import { ScheduleNotFoundError } from '@temporalio/client';
import pMap from 'p-map';
import { inSpace } from '../../../domain/spaces/keys.js';
import {
  activityFails,
  daemonTakesNoCalls,
  ROUTER_GONE,
  scheduleGone,
  taskFails,
  workflowGone,
} from '../../../domain/watchdog/finding-texts.js';
import type { Finding, WorkflowTarget } from '../../../domain/watchdog/findings.js';
import { machineOfQueue, TASK_QUEUE, workflowId, type WorkflowType } from '../../../domain/workflows.js';
import { type Execution, historyOf, type PendingActivity } from '../executions.js';
import { AT_ONCE, type Check, findAmong, type Survey } from '../survey.js';
import { partOf } from './outside.js';

/** This is more attempts than a step spends on a model's errors or on a fault of its own. */
const STORM_ATTEMPTS = 5;
/** This is three times the longest wait between attempts, so the activity has got over any older failure. */
const STORM_GAP_MS = 15_000;

/** A Schedule or a patrol starts these workflows, and a signal cannot. */
const STARTED_BY_OTHERS: WorkflowType[] = ['occurrence', 'retention', 'review'];

const about = (target: WorkflowTarget, { id }: Execution) => ({
  subject: id,
  ticket: target.workflow === 'ticket' ? target.key : undefined,
  workflows: STARTED_BY_OTHERS.includes(target.workflow) ? [] : [target],
});

async function failingTask(survey: Survey, target: WorkflowTarget, execution: Execution): Promise<Finding | undefined> {
  if (execution.taskAttempt < 2) return undefined;
  const history = await historyOf(survey.dependencies.temporal, execution);
  const failure = history
    .slice(history.findLastIndex(({ what }) => what === 'task done') + 1)
    .find(({ what }) => what === 'task failed');
  if (!failure) return undefined;
  return {
    kind: 'failing-workflow',
    ...about(target, execution),
    words: taskFails(execution.id),
    evidence: [`Attempt ${execution.taskAttempt}: ${String(failure.detail)}`],
    undecided: !survey.isOverdue(failure.at),
  };
}

/** A channel that is away is retried on purpose, and is an incident of its own. */
export const isInRetryStorm = ({ attempt, failure }: PendingActivity): boolean =>
  attempt >= STORM_ATTEMPTS && failure?.type !== 'unavailable' && Date.now() - Number(failure?.at) < STORM_GAP_MS;

function storm(target: WorkflowTarget, execution: Execution): Finding | undefined {
  const activity = execution.activities.find(isInRetryStorm);
  if (!activity) return undefined;
  return {
    kind: 'retry-storm',
    ...about(target, execution),
    words: activityFails(activity.type, execution.id),
    evidence: [`Attempt ${activity.attempt}: ${activity.failure?.text}`],
  };
}

export const brokenWorkflows: Check = {
  kinds: ['failing-workflow', 'retry-storm'],
  compares: true,
  async find(survey) {
    return findAmong(await survey.running(), async (target) => {
      const execution = await survey.execution(target);
      return (await failingTask(survey, target, execution)) ?? storm(target, execution);
    });
  },
};

/** Finds the daemons that report being online, and yet take no calls. */
export async function unpolledMachines(survey: Survey): Promise<Finding[]> {
  const { read } = survey.dependencies.db;
  const online = (await read.machines.list()).filter(({ state }) => state === 'online').map(({ name }) => name);
  return findAmong(
    (await read.health.tickets()).filter(({ busy }) => busy),
    async ({ id }) => {
      const { activities } = await survey.execution({ workflow: 'ticket', key: id });
      return activities
        .filter(({ queue, started, scheduledAt }) => queue !== TASK_QUEUE && !started && survey.isOverdue(scheduledAt))
        .filter(({ queue }) => online.includes(machineOfQueue(queue)))
        .map(({ queue, type }): Finding => ({
          kind: 'no-poller',
          subject: queue,
          part: partOf(machineOfQueue(queue)),
          words: daemonTakesNoCalls(machineOfQueue(queue), queue),
          evidence: [`${type} of ${id} waits for it.`],
        }));
    },
  );
}

/** `needed` says that the workflow must be running. Otherwise it may have completed, but not failed or been ended. */
async function missing(survey: Survey, target: WorkflowTarget, needed: boolean): Promise<Finding | undefined> {
  const execution = await survey.execution(target);
  const { id, status } = execution;
  if (status === 'RUNNING' || (!needed && (status === 'COMPLETED' || status === 'ABSENT'))) return undefined;
  const isRouter = target.workflow === 'router';
  const end = (await historyOf(survey.dependencies.temporal, execution)).find(({ what }) => what === 'ended');
  return {
    kind: isRouter ? 'missing-router' : 'missing-workflow',
    ...about(target, execution),
    words: isRouter ? ROUTER_GONE : workflowGone(id),
    evidence: [end ? `It was ${String(end.detail)}` : `Temporal has it as ${status.toLowerCase()}.`],
  };
}

async function missingSchedule({ dependencies }: Survey, id: string): Promise<Finding | undefined> {
  try {
    await dependencies.temporal.schedule.getHandle(inSpace(dependencies.db.space, id)).describe();
    return undefined;
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
    const workflows: WorkflowTarget[] = [{ workflow: 'routine', key: id }];
    return { kind: 'missing-workflow', subject: id, words: scheduleGone(id), workflows };
  }
}

export const missingWorkflows: Check = {
  kinds: ['missing-router', 'missing-workflow'],
  compares: true,
  async find(survey) {
    const { health, approvals, previews } = survey.dependencies.db.read;
    // Temporal starts one workflow's children in turn, so after a burst a Ticket can wait long for its start.
    const routers = await pMap(
      await health.contextsWithSlots(),
      (key) => survey.execution({ workflow: 'router', key }),
      { concurrency: AT_ONCE },
    );
    const starting = routers.flatMap((router) => (router.status === 'RUNNING' ? router.starting : []));
    const tickets = (await health.tickets()).filter(
      ({ id }) => !starting.includes(workflowId(survey.dependencies.db.space, 'ticket', id)),
    );
    const listened = (await health.sources()).filter(({ listed }) => listed);
    const singletons: [WorkflowType, needed: boolean][] = [
      ['router', true],
      ['sweep', true],
      ['budgetRelease', true],
      ['approvalExpiry', (await approvals.pending()).length > 0],
      ['previewExpiry', (await previews.msUntilNextExpiry()) !== null],
      ['candidates', false],
    ];
    return [
      ...(await findAmong(singletons, ([workflow, needed]) => missing(survey, { workflow }, needed))),
      ...(await findAmong(tickets, ({ id, busy, updatedAt }) =>
        missing(survey, { workflow: 'ticket', key: id }, busy && survey.isOverdue(updatedAt)),
      )),
      ...(await findAmong(listened, ({ name }) => missing(survey, { workflow: 'listen', key: name }, false))),
      ...(await findAmong(await health.routines(), ({ id, repeats }) =>
        repeats ? missingSchedule(survey, id) : missing(survey, { workflow: 'routine', key: id }, true),
      )),
    ];
  },
};
