import { Refusal } from '../../domain/errors.js';
import { timeZoneOf } from '../../domain/people/people.js';
import { describeTime, timingOf } from '../../domain/routines/routines.js';
import { oneLine } from '../../domain/text.js';
import { type Action, Incomplete } from './decision-context.js';

const MAX_PER_PERSON = 100;
const MAX_TEXT_CHARS = 2000;

/** Code states the time that was set, so that a model's slip in reading "Friday at 3" shows at once. */
export const schedule: Action = async ({ tx, settings }, trigger, { at, cron, timezone, reminder, goal, text }) => {
  const { id: source, thread, author } = trigger;
  if (trigger.kind !== 'request') throw new Refusal('only a request sets a reminder or a routine');
  const what = reminder?.trim() || goal?.trim();
  if (!what) throw new Incomplete('it needs a reminder or a goal', ['reminder', 'goal']);
  if (what.length > MAX_TEXT_CHARS) throw new Refusal(`its text may be at most ${MAX_TEXT_CHARS} characters long`);
  if ((await tx.routines.list({ people: [author], author, limit: MAX_PER_PERSON })).length === MAX_PER_PERSON) {
    throw new Refusal(`${author} has ${MAX_PER_PERSON} reminders and routines already; cancel some first`);
  }

  const timing = timingOf({ at, cron, timezone: timezone || timeZoneOf(settings, author) });
  const kind = reminder?.trim() ? 'reminder' : 'routine';
  const id = await tx.routines.add({ source, thread, author, kind, text: what, timing });
  const first = new Date(timing.cron === undefined ? timing.at : timing.first!);
  const when = `${timing.cron ? 'First' : 'Set for'}: ${describeTime(first, timing.timezone)}.`;
  await tx.outbox.say(thread, `${text ?? `Scheduled: ${oneLine(what, 200)}`}\n${when}`);
  return `scheduled ${id}`;
};

export const cancel: Action = async ({ tx }, trigger, { id, text }) => {
  if (trigger.kind !== 'request') throw new Refusal('only a request cancels a reminder or a routine');
  if (!id) throw new Incomplete('it names no routine', ['id']);
  const routine = await tx.routines.find(id);
  if (!routine?.active) throw new Refusal(`there is no active routine ${oneLine(id, 40)}`);
  const own = routine.author === trigger.author;
  if (!own && trigger.role !== 'owner') throw new Refusal(`only ${routine.author} or an owner can cancel that`);

  await tx.routines.end(routine.id);
  const what = oneLine(routine.text, 200);
  await tx.outbox.say(trigger, text ?? (own ? `Cancelled: ${what}` : 'Cancelled.'));
  if (!own && routine.thread !== trigger.thread)
    await tx.outbox.say(routine.thread, `${trigger.author} cancelled: ${what}`);
  return `cancelled ${routine.id}`;
};
