/** How memories are made, and how they reach a model unasked. */
import { z } from 'zod';
import { Refusal } from '../domain/errors.js';
import { MAX_MEMORY_CHARS, type Memory } from '../domain/memory/memories.js';
import type { Trigger } from '../domain/messages/triggers.js';
import { fitCards } from '../domain/models/card-budget.js';
import { type Card, estimateTokens } from '../domain/models/transcript.js';
import { mayListAnything } from '../domain/people/access.js';
import { oneLine } from '../domain/text.js';
import { memoryCard } from './cards.js';
import type { Turn } from './conversation/turn.js';
import type { Lookup } from './recall/lookup.js';

const BEST_MATCHES = 8;
/** A memory such as "answer in German" shares no word with most requests, so the newest are always shown. */
const NEWEST = 8;
const MEMORY_SHARE = 0.06;
const QUERY_CHARS = 1000;

export const fact = z.string().trim().min(1).max(MAX_MEMORY_CHARS);

export async function citedMemory({ tx, reader }: Lookup, id: string): Promise<Memory> {
  const memory = await tx.memories.find(id, reader);
  if (!memory)
    throw new Refusal({ en: `there is no memory ${oneLine(id, 40)}`, zh: `没有 ${oneLine(id, 40)} 这条记忆` });
  if (memory.supersededBy)
    throw new Refusal({
      en: `${id} was superseded by ${memory.supersededBy}`,
      zh: `${id} 已被 ${memory.supersededBy} 取代`,
    });
  return memory;
}

interface Remembering {
  text: string;
  author: string;
  source: Trigger;
  shared?: boolean;
  replaces?: Memory;
}

/** A memory made in private stays private unless it is `shared`. A new version is as private as the old one. */
export async function remember(
  { tx }: Lookup,
  { text, author, source, shared, replaces }: Remembering,
): Promise<string> {
  const privateTo = shared ? null : replaces ? replaces.privateTo : source.chat;
  const id = await tx.memories.add({ text, author, source: source.id, privateTo });
  if (replaces) await tx.memories.supersede(replaces.id, id);
  return id;
}

async function relevant({ tx, reader }: Lookup, about: string[]): Promise<Memory[]> {
  if (about.length === 0 || !mayListAnything(reader)) return [];
  const newest = await tx.memories.list({ reader, limit: NEWEST + 1 });
  if (newest.length <= NEWEST) return newest;
  const query = about.map((text) => oneLine(text, QUERY_CHARS / about.length)).join(' ');
  const hits = await tx.search.find(query, { reader, kind: 'memory', limit: BEST_MATCHES });
  return tx.memories.findAll([...new Set([...hits, ...newest.slice(0, NEWEST)].map(({ id }) => id))], reader);
}

/**
 * The memories that bear on these texts and are not in the model's context yet. A transcript cannot be edited, so a
 * superseded memory is withdrawn by a later card. A forgotten memory is not shown at all.
 */
export async function memoryCards(lookup: Lookup, turn: Turn, about: string[]): Promise<Card[]> {
  const { tx, reader, settings } = lookup;
  const newestCards = new Map(
    turn.cards().flatMap((card) => (card.kind === 'memory' && card.id ? [[card.id, card]] : [])),
  );
  const held = [...newestCards].filter(([, card]) => !card.withdrawn).map(([id]) => id);
  const superseded = (await tx.memories.findAll(held, reader)).filter(({ supersededBy }) => supersededBy);
  const withdrawals = superseded.map(({ id, supersededBy }): Card => ({
    id,
    kind: 'memory',
    withdrawn: `superseded by ${supersededBy}`,
  }));

  const successors = await tx.memories.findAll(
    superseded.flatMap(({ supersededBy }) => supersededBy ?? []),
    reader,
  );
  const wanted = [...successors, ...(await relevant(lookup, about))].filter(
    (memory) => !memory.supersededBy && !held.includes(memory.id),
  );
  const budget = turn.limitTokens * MEMORY_SHARE;
  const cards = [...new Map(wanted.map((memory) => [memory.id, memoryCard(settings, memory)])).values()];
  const fitting = cards.filter((_, index) => index === 0 || estimateTokens(cards.slice(0, index + 1)) <= budget);
  return [...withdrawals, ...fitCards(fitting, budget)];
}
