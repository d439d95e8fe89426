import type { Router } from 'express';
import { MEMORY } from '../../domain/api/memory.js';
import { Problem, Refusal } from '../../domain/errors.js';
import type { Memory } from '../../domain/memory/memories.js';
import { peerId, peerNamed, peerWithId } from '../../domain/peers/peers.js';
import { nameOf } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Database, Slice } from '../../store/database.js';
import { only } from '../../store/sql.js';
import { countedPage, onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

type Tables = 'search' | 'memories' | 'publications' | 'settings' | 'audit';

async function presentAll(store: Slice<Tables>, memories: Memory[]) {
  const settings = await store.settings.current();
  const published = await store.publications.of(memories.map(({ id }) => id));
  return memories.map(({ author, privateTo, ...memory }) => ({
    ...memory,
    author: nameOf(settings, author),
    privateTo: privateTo && nameOf(settings, privateTo),
    publishedTo: published.flatMap(
      (each) => (each.memory === memory.id && peerWithId(settings, each.peer)?.name) || [],
    ),
  }));
}

const open = async (store: Slice<Tables>, id: string, reader: Reader) =>
  found(await store.memories.find(id, reader), 'memory');

const present = async (store: Slice<Tables>, id: string, reader: Reader) =>
  only(await presentAll(store, [await open(store, id, reader)]));

async function listedPeer(store: Slice<Tables>, name: string): Promise<string> {
  if (peerNamed(await store.settings.current(), name)) return peerId(name);
  throw new Refusal(`peer: ${name} is not under peers in settings`);
}

export function memoryRoutes(db: Database<Tables>): Router {
  const { read } = db;

  return routes(
    serve(MEMORY.search, async ({ query: { q, after, limit }, reader }) => {
      const settings = await read.settings.current();
      const hits = await read.search.find(q, { reader, limit: limit + 1, skip: after });
      const items = hits.map(({ id, kind, thread, from, title, text, at }) => ({
        id,
        kind,
        thread,
        from: nameOf(settings, from),
        title,
        text,
        at,
      }));
      return countedPage(items, { after, limit });
    }),

    serve(MEMORY.listMemories, async ({ query: { superseded, after, limit }, reader }) => {
      const memories = await read.memories.list({ reader, superseded, limit: limit + 1, skip: after });
      return countedPage(await presentAll(read, memories), { after, limit });
    }),

    serve(MEMORY.addMemory, ({ body: { text, private: own }, caller, reader }) =>
      db.transaction(async (tx) => {
        const id = await tx.memories.add({ text, author: caller.id, source: null, privateTo: own ? caller.id : null });
        return present(tx, id, reader);
      }),
    ),

    serve(MEMORY.replaceMemory, ({ params, body: { text }, caller, reader }) =>
      db.transaction(async (tx) => {
        const { id, source, privateTo, supersededBy } = await open(tx, params.id, reader);
        if (supersededBy) throw new Problem(409, `It has been changed meanwhile, and is now ${supersededBy}.`);
        const newer = await tx.memories.add({ text, author: caller.id, source, privateTo });
        await tx.memories.supersede(id, newer);
        return present(tx, newer, reader);
      }),
    ),

    serve(MEMORY.listMemoryVersions, async ({ params, reader }) => {
      const { id } = await open(read, params.id, reader);
      return onePage(await presentAll(read, await read.memories.versions(id, reader)));
    }),

    serve(MEMORY.publishMemory, ({ params, body: { peer }, caller, reader }) =>
      db.transaction(async (tx) => {
        const memory = await open(tx, params.id, reader);
        if (memory.supersededBy) throw new Problem(409, `It has been changed, and is now ${memory.supersededBy}.`);
        if (await tx.publications.add(memory, await listedPeer(tx, peer)))
          await tx.audit.add(caller.id, 'memory published', memory.id, { peer });
        return present(tx, memory.id, reader);
      }),
    ),

    serve(MEMORY.withdrawMemory, ({ params, body: { peer }, caller, reader }) =>
      db.transaction(async (tx) => {
        const { id } = await open(tx, params.id, reader);
        if (await tx.publications.withdraw(id, peer && (await listedPeer(tx, peer))))
          await tx.audit.add(caller.id, 'memory withdrawn', id, { peer });
        return present(tx, id, reader);
      }),
    ),

    serve(MEMORY.forgetMemory, ({ params, reader }) =>
      db.transaction(async (tx) => {
        const memory = await present(tx, params.id, reader);
        await tx.memories.forget(memory.id);
        return memory;
      }),
    ),
  );
}
