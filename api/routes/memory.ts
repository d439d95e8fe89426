import { type Request, Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { mayReadMemory } from '../../domain/memories.js';
import type { Reader } from '../../domain/reader.js';
import type { Database } from '../../store/database.js';
import type { Hit } from '../../store/search.js';
import { callerOf } from '../auth.js';
import { countedPage, countedQuery } from '../paging.js';
import { found } from '../problems.js';

const searchQuery = countedQuery.extend({ q: z.string().trim().min(1).max(500) });
const memoriesQuery = countedQuery.extend({ superseded: z.stringbool().default(false) });

const present = ({ id, kind, thread, from, text, at }: Hit) => ({ id, kind, thread, from, text, at });

export function memoryRoutes(db: Database<'search' | 'memories'>): Router {
  const { read } = db;
  const readerOf = (request: Request): Reader => ({ people: [callerOf(request).name], threads: [], guest: false });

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
    .delete('/memories/:id', async (request, response) => {
      const reader = readerOf(request);
      const forgotten = await db.transaction(async (tx) => {
        const memory = await tx.memories.find(request.params.id);
        await tx.memories.forget(found(memory && mayReadMemory(reader, memory) ? memory : undefined, 'memory').id);
        return memory;
      });
      response.json(forgotten);
    });
}
