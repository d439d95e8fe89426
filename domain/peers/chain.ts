/** Agents that ask each other could go on for ever, so each request says through whom it has come. */
import { z } from 'zod';

/** A request that has been passed on more often than this is refused. */
export const MAX_HOPS = 4;

/** The fields of a message's metadata. A client that sends none is the first of its chain. */
export const chainMetadata = z.object({
  /** 1 for a request that a person's Ticket sends, and one more each time that it is passed on. */
  hops: z.int().positive().default(1),
  /** The names of the agents that have asked, the first one first. */
  chain: z.array(z.string().max(200)).max(100).default([]),
});

export type Chain = z.infer<typeof chainMetadata>;

export const isTooLong = ({ hops, chain }: Chain): boolean => Math.max(hops, chain.length) > MAX_HOPS;
