import { Context } from '@temporalio/activity';
import { messageOf } from '../../domain/errors.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { oneLine } from '../../domain/text.js';
import { checkFails, noTemporalWorker } from '../../domain/watchdog/finding-texts.js';
import type { Finding } from '../../domain/watchdog/findings.js';
import type { IncidentKind } from '../../domain/watchdog/incidents.js';
import { type DueReview, TASK_QUEUE } from '../../domain/workflows.js';
import { log } from '../../runtime/log.js';
import { StoreUnavailable } from '../../store/sql.js';
import { stuckOutbox, unreadWork } from './checks/delays.js';
import { api, channels, machines, pingMs, providers, reviewer, spending } from './checks/outside.js';
import { workers } from './checks/workers.js';
import { brokenWorkflows, missingWorkflows, unpolledMachines } from './checks/workflows.js';
import type { WatchdogDependencies } from './dependencies.js';
import { advance, isAbout, noteFaultNotFound } from './ladder.js';
import { type Check, Survey } from './survey.js';

/** The wait before a finding is checked again. It is far longer than a signal takes to follow its commit. */
const RECHECK_DELAY_MS = 2000;

const NO_WORKER: Finding = {
  kind: 'no-poller',
  subject: TASK_QUEUE,
  part: 'worker',
  words: noTemporalWorker(TASK_QUEUE),
};

/** The API and the Temporal workers serve every space, and their faults are the first space's incidents. */
function checksFor(isFirst: boolean, pinged: boolean, due: DueReview[]): Check[] {
  const pollers: Check = pinged
    ? { kinds: ['no-poller'], compares: true, find: unpolledMachines }
    : { kinds: ['no-poller'], find: () => Promise.resolve(isFirst ? [NO_WORKER] : []) };
  const all = [
    pollers,
    ...(isFirst ? [api] : []),
    brokenWorkflows,
    missingWorkflows,
    unreadWork,
    stuckOutbox,
    channels,
    machines,
    providers,
    spending,
    workers(due),
    reviewer,
  ];
  // With no Temporal worker everything is late, which is one incident. Missing workflows are still rebuilt.
  return all.filter((check) => pinged || !check.compares || check === missingWorkflows);
}

const nameOf = (kinds: IncidentKind[]) => kinds.join(' and ');

/** Returns the findings, and the kinds that were looked for. One check that fails holds up no other. */
async function runChecks(checks: Check[], survey: Survey) {
  const findings: Finding[] = [];
  const covered: IncidentKind[] = ['failing-check'];
  for (const check of checks) {
    try {
      findings.push(...(await check.find(survey)));
      covered.push(...check.kinds);
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      const subject = nameOf(check.kinds);
      log.error({ err: error, check: subject }, 'A check failed');
      const evidence = [oneLine(messageOf(error), 300)];
      findings.push({ kind: 'failing-check', subject, words: checkFails(check.kinds), evidence });
    }
  }
  return { findings, covered };
}

export async function prepare({ db, steadyForMs }: WatchdogDependencies) {
  const settings = await db.read.settings.current();
  return { waitMs: Math.ceil(settings.watchdog.patience - steadyForMs()), pingMs: pingMs(settings) };
}

export async function patrol(dependencies: WatchdogDependencies, pinged: boolean): Promise<DueReview[] | null> {
  const { db, steadyForMs } = dependencies;
  const began = new Date();
  const settings = await db.read.settings.current();
  const isSteady = () => steadyForMs() >= settings.watchdog.patience + (pinged ? 0 : pingMs(settings));
  if (!isSteady()) return null;

  const due: DueReview[] = [];
  const checks = checksFor(db.space === FIRST_SPACE, pinged, due);
  const { findings, covered } = await runChecks(checks, new Survey(dependencies, settings));

  const comparing = checks.filter(({ compares }) => compares);
  const unconfirmed = findings.filter(
    ({ kind, subject, undecided }) =>
      !undecided && comparing.some(({ kinds }) => kinds.includes(kind) || nameOf(kinds) === subject),
  );
  if (unconfirmed.length > 0) {
    await Context.current().sleep(RECHECK_DELAY_MS);
    const again = await runChecks(comparing, new Survey(dependencies, settings));
    for (const finding of unconfirmed) finding.undecided = !again.findings.some((each) => isAbout(each, finding));
  }
  if (!isSteady()) return null;

  const distinct = findings.filter((finding) => finding === findings.find((each) => isAbout(each, finding)));
  for (const finding of distinct) await advance(dependencies, settings, finding);
  await db.transaction(async (tx) => {
    for (const incident of await tx.incidents.open()) {
      if (covered.includes(incident.kind) && !findings.some((each) => isAbout(each, incident)))
        await noteFaultNotFound(tx, incident);
    }
    await tx.incidents.notePatrol(began);
  });
  return due;
}
