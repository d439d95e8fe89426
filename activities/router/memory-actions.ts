import { Refusal } from '../../domain/errors.js';
import { readerOfAuthor } from '../../domain/people/access.js';
import { hasAuthority } from '../../domain/people/people.js';
import { citedMemory, remember as keep } from '../memories.js';
import { type DecisionHandler, Incomplete } from './decision-context.js';

/** An overheard decision of a member's can be remembered too, but nothing is then said about it. */
export const remember: DecisionHandler = async ({ tx, settings }, trigger, { fact, shared, id, text }) => {
  if (!hasAuthority(trigger.role)) throw new Refusal("only a member's words become a memory");
  if (!fact) throw new Incomplete('it needs a fact', ['fact']);
  const lookup = { tx, settings, reader: readerOfAuthor(trigger) };
  const replaces = id ? await citedMemory(lookup, id) : undefined;
  const memory = await keep(lookup, { text: fact, author: trigger.author, source: trigger, shared, replaces });
  if (text && trigger.kind === 'request') await tx.outbox.say(trigger, text);
  return { kind: 'remembered', memory, replaces: replaces?.id };
};

export const forget: DecisionHandler = async ({ tx, settings }, trigger, { id, text }) => {
  if (trigger.kind !== 'request') throw new Refusal('only a request has something forgotten');
  if (!id) throw new Incomplete('it names no memory', ['id']);
  const memory = await citedMemory({ tx, settings, reader: readerOfAuthor(trigger) }, id);
  await tx.memories.forget(memory.id, trigger.id);
  if (text) await tx.outbox.say(trigger, text);
  return { kind: 'forgot', memory: memory.id };
};
