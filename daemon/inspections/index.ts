/**
 * Answers what people who are watching want to see. It takes no turn with a Ticket's calls, and so never delays one.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Semaphore } from 'async-mutex';
import { messageOf, Refusal } from '../../domain/errors.js';
import type { Inspection, InspectionAnswer, InspectionResult } from '../../domain/machines/inspections.js';
import { oneLine } from '../../domain/text.js';
import { log } from '../../runtime/log.js';
import type { CallContext } from '../call-context.js';
import { Job } from '../jobs/job.js';
import { requireOffered, requireWelcome } from '../policy/checks.js';
import type { Clone } from '../repository/clone.js';
import type { ServerLink } from '../server-link.js';
import { inTurn } from '../turns.js';
import { outputFrom } from './output.js';
import { withSnapshot } from './snapshot.js';
import { changesSince, diffOf } from './work.js';
import { findSite } from '../workdir.js';

const RETRY_MS = 1000;
const MAX_AT_ONCE = 16;

function cloneOf(context: CallContext, look: Inspection): Clone {
  const policy = requireWelcome(context, look);
  const site = findSite(context.disk, look.ticket);
  if (!site) throw new Refusal('its folder is not there');
  requireOffered(policy, site);
  if (!site.clone) throw new Refusal(`${site.folder} is not a git repository`);
  if (site.cleaned) throw new Refusal(`its clone was cleaned up; any commits are on the branch ${site.clone.branch}`);
  return site.clone;
}

async function see(context: CallContext, look: Inspection): Promise<InspectionResult> {
  const { ticket, question } = look;
  if (question.kind === 'output') {
    requireWelcome(context, look);
    return outputFrom(new Job(context.disk, ticket, question.job), question.offset);
  }
  const clone = cloneOf(context, look);
  return inTurn<InspectionResult>(`look at ${ticket}`, () =>
    question.kind === 'diff'
      ? diffOf(context.disk, clone)
      : withSnapshot<InspectionResult>(clone, context.disk.marksFolder(ticket), async (snapshot) =>
          question.kind === 'mark' ? snapshot.mark : changesSince(question.since, snapshot),
        ),
  );
}

async function answer(context: CallContext, look: Inspection): Promise<InspectionAnswer> {
  try {
    return { sight: await see(context, look) };
  } catch (error) {
    if (!(error instanceof Refusal)) log.warn({ err: error, ticket: look.ticket }, 'A look failed');
    return { refusal: oneLine(messageOf(error), 1000) };
  }
}

export async function answerInspections(context: CallContext, server: ServerLink): Promise<never> {
  const places = new Semaphore(MAX_AT_ONCE);
  // The daemon's presence says when the gateway is lost, and whoever asked is told that no answer came.
  const note = (error: unknown) => log.debug({ problem: messageOf(error) }, 'Could not exchange looks');
  for (;;) {
    try {
      for (const look of await server.nextInspections()) {
        const [, release] = await places.acquire();
        answer(context, look)
          .then((given) => server.answerInspection(look.id, given))
          .catch(note)
          .finally(release);
      }
    } catch (error) {
      note(error);
      await sleep(RETRY_MS);
    }
  }
}
