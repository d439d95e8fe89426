/** The Watchdog's repairs, one for each rung of the ladder. None of them ends a Job, or loses a file or a message. */
import { WorkflowNotFoundError } from '@temporalio/client';
import type { Words } from '../../domain/language.js';
import { isClosedToOwners } from '../../domain/people/access.js';
import { withNews } from '../../domain/tickets/loop.js';
import { notice } from '../../domain/tickets/reports.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Finding } from '../../domain/watchdog/findings.js';
import { type Rung, WATCHDOG } from '../../domain/watchdog/incidents.js';
import { pausedWork, REPAIRED, restartedPart } from '../../domain/watchdog/repair-texts.js';
import { workflowId } from '../../domain/workflows.js';
import { askToRestart } from '../../runtime/part.js';
import type { Slice } from '../../store/database.js';
import type { WatchdogDependencies } from './dependencies.js';

type Tx = Slice<'tickets' | 'lifecycle' | 'pauses' | 'settings'>;

export interface Attempt {
  /** What was done, for people. */
  words: Words;
  /** What is left to do in the transaction that records the repair. Returns false if the repair is needed no more. */
  inStore?: (tx: Tx) => Promise<boolean>;
}

/** Returns undefined if there is nothing that this repair could do. */
type Repairer = (
  dependencies: WatchdogDependencies,
  finding: Finding,
  incident: string,
) => Attempt | undefined | Promise<Attempt | undefined>;

const retry: Repairer = ({ wake }, { workflows = [] }, incident) => {
  for (const target of workflows) wake({ ...target, reason: 'restart', id: incident });
  return workflows.length > 0 ? { words: REPAIRED.retry } : undefined;
};

/** A workflow's first step reads all that it needs from the store, and attaches to the Jobs that are running. */
const rebuild: Repairer = async (dependencies, finding, incident) => {
  const { part, workflows = [] } = finding;
  if (part) return askToRestart(part) ? { words: restartedPart(part) } : undefined;
  for (const { workflow, key } of workflows) {
    await dependencies.temporal.workflow
      .getHandle(workflowId(dependencies.db.space, workflow, key))
      .terminate(`The Watchdog rebuilds it (${incident}).`)
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
  return (await retry(dependencies, finding, incident)) && { words: REPAIRED.rebuild };
};

const toWorker =
  (words: Words, act: (tx: Tx, ticket: Ticket, finding: Finding, incident: string) => Promise<void>): Repairer =>
  (_dependencies, finding, incident) => ({
    words,
    async inStore(tx) {
      const ticket = await tx.tickets.get(finding.subject);
      if (ticket.status !== 'working' || (await tx.tickets.rootOf(ticket)).status !== 'working') return false;
      await act(tx, ticket, finding, incident);
      return true;
    },
  });

const CHANGE_COURSE =
  'Read your Mandate again, and take another way to it. If there is none, report a question or a failure.';

async function tell(tx: Tx, { id, loop }: Ticket, { words, evidence }: Finding, afresh: boolean): Promise<void> {
  const restarted = afresh
    ? ' Your context has been replaced by a summary; your folder and your Jobs are as you left them.'
    : '';
  const card = { kind: 'notice', from: WATCHDOG, text: `${words.en}${restarted} ${CHANGE_COURSE}`, evidence };
  await tx.tickets.interrupt(id, { ...withNews(loop, card), ...(afresh && { afresh }) });
}

export const REPAIRS: Record<Rung, Repairer> = {
  retry,
  rebuild,
  nudge: toWorker(REPAIRED.nudge, (tx, ticket, finding) => tell(tx, ticket, finding, false)),
  restart: toWorker(REPAIRED.restart, (tx, ticket, finding) => tell(tx, ticket, finding, true)),
  pause: toWorker(REPAIRED.pause, async (tx, ticket, { kind }, incident) => {
    const root = await tx.tickets.rootOf(ticket);
    // Only owners can open an incident.
    const words = pausedWork(kind, isClosedToOwners(await tx.settings.current(), root.chat) ? undefined : incident);
    // A question would drop a speculative Ticket, and the owners hear of the incident anyway.
    if (!root.speculative) await tx.lifecycle.report(root, notice('question', words));
    await tx.pauses.pause(root, { id: WATCHDOG, name: WATCHDOG });
  }),
};
