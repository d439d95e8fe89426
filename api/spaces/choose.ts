/** Decides in which space a request to the API is served. Everything after that knows only that space's store. */
import type { Request } from 'express';
import { z } from 'zod';
import { SPACE_HEADER, spaceName } from '../../domain/api/spaces.js';
import { parseOrRefuse, Problem } from '../../domain/errors.js';
import { type Space, spaceNamed } from '../../domain/spaces/spaces.js';
import type { Spaces } from '../../store/database.js';

const ID_IN_PATH = /\/([a-z]{3,4}_[a-z0-9]{12})(\/|$)/;

/** What a posted message says of its space. Its route checks it again, and names what is wrong. */
const placing = z.object({
  space: spaceName.nullish().catch(undefined),
  thread: z.string().nullish().catch(undefined),
  replyTo: z.string().nullish().catch(undefined),
  scope: z.string().nullish().catch(undefined),
});

const naming = z.object({ space: spaceName.optional() });

const placingOf = (request: Request) => placing.safeParse(request.body).data ?? {};

/** A header cannot hold every name, so its value is written as in an address. */
function nameInHeader(request: Request): string | undefined {
  const value = request.get(SPACE_HEADER);
  return value ? (new URLSearchParams(`name=${value}`).get('name') ?? undefined) : undefined;
}

/** The name of the space that the request asks for, if it does. */
export function spaceNameIn(request: Request): string | undefined {
  const { space } = parseOrRefuse(naming, request.query);
  return placingOf(request).space ?? space ?? nameInHeader(request);
}

/** The answer is the same whether the space is someone else's or does not exist. */
function noSuchSpace(name: string, open: Space[]): Problem {
  const names = open.flatMap((each) => each.name ?? []);
  const remedy = names.length > 0 ? `yours are ${names.join(', ')}` : 'leave it out';
  return new Problem(404, `space: you are in no space called ${JSON.stringify(name)}; ${remedy}`);
}

async function holderOfThread(spaces: Spaces, key: string, open: Space[]): Promise<Space | undefined> {
  for (const space of open) if (await spaces.get(space.key).read.threads.withKey('web', key)) return space;
  return undefined;
}

/** The one of these spaces that has something with the id, or else a Thread with that key. */
export async function spaceHolding(spaces: Spaces, open: Space[], idOrKey: string): Promise<Space | undefined> {
  return (await spaces.holding(idOrKey, open)) ?? holderOfThread(spaces, idOrKey, open);
}

/**
 * Picks among the spaces that are open to the caller: the one that the request names, else the one that holds what it is
 * about, else the first. Returns undefined for a caller who is in none.
 */
export async function chooseSpace(spaces: Spaces, open: Space[], request: Request): Promise<Space | undefined> {
  const name = spaceNameIn(request);
  if (name !== undefined) {
    const named = spaceNamed(open, name);
    if (!named) throw noSuchSpace(name, open);
    return named;
  }
  if (open.length <= 1) return open[0];
  const { thread, replyTo, scope } = placingOf(request);
  const id = ID_IN_PATH.exec(request.path)?.[1] ?? thread ?? replyTo;
  return (
    (id ? await spaces.holding(id, open) : undefined) ??
    // Two spaces may each have a Thread of this key, and then the scope says which is meant.
    (thread ? open.find(({ channels }) => channels.includes(scope ?? thread)) : undefined) ??
    (thread ? await holderOfThread(spaces, thread, open) : undefined) ??
    open[0]
  );
}
