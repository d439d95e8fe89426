/** Work that is due in the store, and that no workflow is doing. */
import type { Words } from '../../../domain/language.js';
import { inContext } from '../../../domain/messages/contexts.js';
import { CANDIDATES } from '../../../domain/messages/triggers.js';
import {
  notGoingOut,
  notTakenIn,
  ticketStalled,
  unreadByWorker,
  unreadByWorkflow,
} from '../../../domain/watchdog/finding-texts.js';
import type { Finding, WorkflowTarget } from '../../../domain/watchdog/findings.js';
import { deliveryOf, LANES, TASK_QUEUE, WATCHDOG_QUEUE, workflowId } from '../../../domain/workflows.js';
import { readState, whatNext } from '../../worker/state.js';
import { type Execution, historyOf } from '../executions.js';
import { type Check, findAmong, type Survey } from '../survey.js';
import { isInRetryStorm } from './workflows.js';

/**
 * Whether the workflow has a task or a server activity under way, such as a long model call. A machine's activities do
 * not count.
 */
const isAtWork = ({ taskAttempt, activities }: Execution) =>
  taskAttempt > 0 || activities.some(({ queue }) => queue === TASK_QUEUE || queue === WATCHDOG_QUEUE);

/** Whether the workflow is neither at work, nor waiting on purpose for a model or a budget. */
async function isIdle(survey: Survey, target: WorkflowTarget): Promise<boolean> {
  const execution = await survey.execution(target);
  if (isAtWork(execution)) return false;
  if (execution.status !== 'RUNNING') return true;
  const nexts = (await historyOf(survey.dependencies.temporal, execution)).flatMap(({ what, detail }) =>
    what === 'activity done' && detail instanceof Object && 'next' in detail ? [detail.next] : [],
  );
  return nexts.at(-1) !== 'pause';
}

async function stalledTicket(survey: Survey, id: string, unread?: string): Promise<Finding | undefined> {
  const target: WorkflowTarget = { workflow: 'ticket', key: id };
  const execution = await survey.execution(target);
  if (execution.status !== 'RUNNING' || isAtWork(execution)) return undefined;
  const state = await readState(survey.dependencies.db.read, id);
  const due = whatNext(state);
  const unattached =
    due.next !== 'pause' && Object.values(due.open).flat().length > 0 && execution.activities.length === 0;
  if ((due.next !== 'step' && !unattached) || !(await isIdle(survey, target))) return undefined;
  const found = { subject: id, ticket: id, workflows: [target] };
  if (unread) return { kind: 'undelivered', ...found, words: unreadByWorker(unread, id) };
  // The sweep has yet to repeat the signal for a message that is not overdue.
  if (state.inbox.length > 0) return undefined;
  return { kind: 'stalled-ticket', ...found, words: ticketStalled(id) };
}

export const unreadWork: Check = {
  kinds: ['undelivered', 'stalled-ticket'],
  compares: true,
  async find(survey) {
    const { deliveries, health, sources } = survey.dependencies.db.read;
    const { watchdog, candidates } = survey.settings;
    const waiting = await deliveries.recipientsWaiting(watchdog.patience);

    async function unread(target: WorkflowTarget, subject: string, words: Words): Promise<Finding | undefined> {
      return (await isIdle(survey, target)) ? { kind: 'undelivered', subject, words, workflows: [target] } : undefined;
    }
    return [
      ...(await findAmong(waiting, async ({ recipient, context, trigger, at }) => {
        const workflow = LANES.get(recipient);
        if (!workflow || !survey.isOverdue(at, recipient === CANDIDATES ? candidates.maxWait : 0)) return undefined;
        return unread(
          { workflow, key: context },
          inContext(recipient, context),
          unreadByWorkflow(trigger, workflowId(survey.dependencies.db.space, workflow, context)),
        );
      })),
      ...(await findAmong(await sources.waiting(watchdog.patience), (key) =>
        unread({ workflow: 'listen', key }, key, notTakenIn(key)),
      )),
      ...(await findAmong(
        (await health.tickets()).filter(({ busy, updatedAt }) => busy && survey.isOverdue(updatedAt)),
        ({ id }) => stalledTicket(survey, id, waiting.find(({ recipient }) => recipient === id)?.trigger),
      )),
    ];
  },
};

const MAX_NAMED = 5;

export const stuckOutbox: Check = {
  kinds: ['stuck-outbox'],
  compares: true,
  async find(survey) {
    const { outbox, health } = survey.dependencies.db.read;
    const dead = (await health.sources()).filter(({ problem }) => problem).map(({ name }) => name);
    const stuck = new Map<string, { id: string; target: WorkflowTarget; sending: boolean }[]>();
    for (const each of await outbox.threadsWaiting(survey.settings.watchdog.patience)) {
      const target = { workflow: deliveryOf(each), key: each.thread };
      const { taskAttempt, activities } = await survey.execution(target);
      const isExplained =
        dead.includes(`${each.channel} sending`) || taskAttempt > 1 || activities.some(isInRetryStorm);
      if (isExplained) continue;
      const sending = activities.some(({ started }) => started);
      stuck.set(each.channel, [...(stuck.get(each.channel) ?? []), { id: each.id, target, sending }]);
    }
    return [...stuck].map(([channel, threads]) => ({
      kind: 'stuck-outbox',
      subject: channel,
      words: notGoingOut(channel, threads.length),
      evidence: threads.slice(0, MAX_NAMED).map(({ id, target }) => `${id} waits in ${target.key}.`),
      // A workflow that is sending is left alone, because a second send could show the message twice.
      workflows: threads.filter(({ sending }) => !sending).map(({ target }) => target),
    }));
  },
};
