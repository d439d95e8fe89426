import { Refusal } from '../../domain/errors.js';
import { authorOf, mayCancelRoutine, readerOfAudience, readerOfAuthor } from '../../domain/people/access.js';
import { nameOf, timeZoneOf } from '../../domain/people/people.js';
import { describeTime, timingOf } from '../../domain/routines/routines.js';
import { oneLine } from '../../domain/text.js';
import { type DecisionHandler, Incomplete } from './decision-context.js';

const MAX_PER_PERSON = 100;
const MAX_TEXT_CHARS = 2000;

/** Code states the time that was set, so that a model's slip in reading "Friday at 3" shows at once. */
export const schedule: DecisionHandler = async (
  { tx, settings },
  trigger,
  { at, cron, timezone, reminder, goal, text },
) => {
  const { id: source, thread, author } = trigger;
  if (trigger.kind !== 'request') throw new Refusal('only a request sets a reminder or a routine');
  const what = reminder?.trim() || goal?.trim();
  if (!what) throw new Incomplete('it needs a reminder or a goal', ['reminder', 'goal']);
  if (what.length > MAX_TEXT_CHARS) throw new Refusal(`its text may be at most ${MAX_TEXT_CHARS} characters long`);
  if (
    (await tx.routines.list({ reader: readerOfAuthor(trigger), author, limit: MAX_PER_PERSON })).length ===
    MAX_PER_PERSON
  ) {
    throw new Refusal(
      `${nameOf(settings, author)} has ${MAX_PER_PERSON} reminders and routines already; cancel some first`,
    );
  }

  const timing = timingOf({ at, cron, timezone: timezone || timeZoneOf(settings, author) });
  const kind = reminder?.trim() ? 'reminder' : 'routine';
  const id = await tx.routines.add({ source, thread, author, kind, text: what, timing });
  const first = new Date(timing.cron === undefined ? timing.at : timing.first!);
  const when = `${timing.cron ? 'First' : 'Set for'}: ${describeTime(first, timing.timezone)}.`;
  await tx.outbox.say(thread, `${text ?? `Scheduled: ${oneLine(what, 200)}`}\n${when}`);
  return { kind: 'scheduled', routine: id };
};

export const cancel: DecisionHandler = async ({ tx, settings }, trigger, { id, text }) => {
  if (trigger.kind !== 'request') throw new Refusal('only a request cancels a reminder or a routine');
  if (!id) throw new Incomplete('it names no routine', ['id']);
  const reader = readerOfAuthor(trigger);
  const author = await tx.routines.authorOf(id, reader);
  if (!author) throw new Refusal(`there is no active routine ${oneLine(id, 40)}`);
  if (!mayCancelRoutine(authorOf(trigger), { author }))
    throw new Refusal(`only ${nameOf(settings, author)} or an owner can cancel that`);

  await tx.routines.end(id);
  // The routine's text is repeated only to those who could read it before.
  const routine = await tx.routines.find(id, readerOfAudience([trigger]));
  const own = author === trigger.author;
  await tx.outbox.say(trigger, text ?? (own && routine ? `Cancelled: ${oneLine(routine.text, 200)}` : 'Cancelled.'));
  if (!own && routine?.thread !== trigger.thread) await tx.routines.tellCancelled(id, nameOf(settings, trigger.author));
  return { kind: 'cancelled', routine: id };
};
