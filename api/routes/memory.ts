import type { Router } from 'express';
import { MEMORY } from '../../domain/api/memory.js';
import { Problem } from '../../domain/errors.js';
import { mayReadMemory } from '../../domain/memory/memories.js';
import type { Caller } from '../../domain/people/people.js';
import { personAsReader } from '../../domain/people/access.js';
import type { Database, Slice } from '../../store/database.js';
import type { Hit } from '../../store/memory/search.js';
import { countedPage, onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

const present = ({ id, kind, thread, from, text, at }: Hit) => ({ id, kind, thread, from, text, at });

async function open(store: Slice<'memories'>, id: string, caller: Caller) {
  const memory = await store.memories.find(id);
  return found(memory && mayReadMemory(personAsReader(caller.name), memory) ? memory : undefined, 'memory');
}

export function memoryRoutes(db: Database<'search' | 'memories'>): Router {
  const { read } = db;
  return routes(
    serve(MEMORY.search, async ({ query: { q, after, limit }, caller }) => {
      const hits = await read.search.find(q, {
        reader: personAsReader(caller.name),
        guests: true,
        limit: limit + 1,
        skip: after,
      });
      return countedPage(hits.map(present), { after, limit });
    }),

    serve(MEMORY.listMemories, async ({ query: { superseded, after, limit }, caller }) => {
      const memories = await read.memories.list({ people: [caller.name], superseded, limit: limit + 1, skip: after });
      return countedPage(memories, { after, limit });
    }),

    serve(MEMORY.addMemory, ({ body: { text, private: own }, caller }) =>
      db.transaction(async (tx) => {
        const id = await tx.memories.add({
          text,
          author: caller.name,
          source: null,
          privateTo: own ? caller.name : null,
        });
        return open(tx, id, caller);
      }),
    ),

    serve(MEMORY.replaceMemory, ({ params, body: { text }, caller }) =>
      db.transaction(async (tx) => {
        const { id, source, privateTo, supersededBy } = await open(tx, params.id, caller);
        if (supersededBy) throw new Problem(409, `It has been changed meanwhile, and is now ${supersededBy}.`);
        const newer = await tx.memories.add({ text, author: caller.name, source, privateTo });
        await tx.memories.supersede(id, newer);
        return open(tx, newer, caller);
      }),
    ),

    serve(MEMORY.listMemoryVersions, async ({ params, caller }) => {
      const versions = await read.memories.versions((await open(read, params.id, caller)).id);
      return onePage(versions.filter((each) => mayReadMemory(personAsReader(caller.name), each)));
    }),

    serve(MEMORY.forgetMemory, ({ params, caller }) =>
      db.transaction(async (tx) => {
        const memory = await open(tx, params.id, caller);
        await tx.memories.forget(memory.id);
        return memory;
      }),
    ),
  );
}
