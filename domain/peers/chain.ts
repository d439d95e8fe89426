/** Agents that ask each other could go on for ever, so each request says through whom it has come. */
import { z } from 'zod';
import type { Trigger } from '../messages/triggers.js';

/** A request that has been passed on more often than this is refused. */
export const MAX_HOPS = 4;

/** PostgreSQL cannot read a field of JSON that holds a NUL or half a surrogate pair anywhere. */
export const plainName = z
  .string()
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'expected no control characters');

/** The fields of a message's metadata. A client that sends none is the first of its chain. */
export const chainMetadata = z.object({
  /** 1 for a request that a person's Ticket sends, and one more each time that it is passed on. */
  hops: z.int().positive().default(1),
  /** The ids of the messages that have led to this one, oldest first. An agent that finds one of its own sees a loop. */
  chain: z.array(plainName).max(100).default([]),
});

export type Chain = z.infer<typeof chainMetadata>;

export const isTooLong = ({ hops, chain }: Chain): boolean => Math.max(hops, chain.length) > MAX_HOPS;

/** The chain through which a peer's request has come. Its Trigger keeps that in `ref`. */
export function chainOf({ role, ref }: Pick<Trigger, 'role' | 'ref'>): Chain | undefined {
  return role === 'peer' ? chainMetadata.parse(ref) : undefined;
}
