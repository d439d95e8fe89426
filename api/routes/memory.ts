import { type Request, Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse, Problem } from '../../domain/errors.js';
import { MAX_MEMORY_CHARS, mayReadMemory } from '../../domain/memories.js';
import type { Reader } from '../../domain/reader.js';
import type { Database, Slice } from '../../store/database.js';
import type { Hit } from '../../store/search.js';
import { callerOf } from '../auth.js';
import { countedPage, countedQuery } from '../paging.js';
import { found } from '../problems.js';

const searchQuery = countedQuery.extend({ q: z.string().trim().min(1).max(500) });
const memoriesQuery = countedQuery.extend({ superseded: z.stringbool().default(false) });
export const memoryText = z.object({ text: z.string().trim().min(1).max(MAX_MEMORY_CHARS) });
export const newMemory = memoryText.extend({ private: z.boolean().default(false) });

const present = ({ id, kind, thread, from, text, at }: Hit) => ({ id, kind, thread, from, text, at });

export function memoryRoutes(db: Database<'search' | 'memories'>): Router {
  const { read } = db;
  const readerOf = (request: Request): Reader => ({ people: [callerOf(request).name], threads: [], guest: false });

  async function open(tx: Slice<'memories'>, request: Request<{ id: string }>) {
    const memory = await tx.memories.find(request.params.id);
    return found(memory && mayReadMemory(readerOf(request), memory) ? memory : undefined, 'memory');
  }

  return Router()
    .get('/search', async (request, response) => {
      const { q, after, limit } = parseOrRefuse(searchQuery, request.query);
      const hits = await read.search.find(q, {
        reader: readerOf(request),
        guests: true,
        limit: limit + 1,
        skip: after,
      });
      response.json(countedPage(hits.map(present), { after, limit }));
    })
    .get('/memories', async (request, response) => {
      const { superseded, after, limit } = parseOrRefuse(memoriesQuery, request.query);
      const { people } = readerOf(request);
      const memories = await read.memories.list({ people, superseded, limit: limit + 1, skip: after });
      response.json(countedPage(memories, { after, limit }));
    })
    .post('/memories', async (request, response) => {
      const { text, private: own } = parseOrRefuse(newMemory, request.body);
      const { name } = callerOf(request);
      const memory = await db.transaction(async (tx) =>
        tx.memories.find(await tx.memories.add({ text, author: name, source: null, privateTo: own ? name : null })),
      );
      response.status(201).json(memory);
    })
    .put('/memories/:id', async (request, response) => {
      const { text } = parseOrRefuse(memoryText, request.body);
      const memory = await db.transaction(async (tx) => {
        const { id, source, privateTo, supersededBy } = await open(tx, request);
        if (supersededBy) throw new Problem(409, `It has been changed meanwhile, and is now ${supersededBy}.`);
        const newer = await tx.memories.add({ text, author: callerOf(request).name, source, privateTo });
        await tx.memories.supersede(id, newer);
        return tx.memories.find(newer);
      });
      response.json(memory);
    })
    .get('/memories/:id/versions', async (request, response) => {
      const versions = await read.memories.versions((await open(read, request)).id);
      response.json({ items: versions.filter((each) => mayReadMemory(readerOf(request), each)), next: null });
    })
    .delete('/memories/:id', async (request, response) => {
      const forgotten = await db.transaction(async (tx) => {
        const memory = await open(tx, request);
        await tx.memories.forget(memory.id);
        return memory;
      });
      response.json(forgotten);
    });
}
