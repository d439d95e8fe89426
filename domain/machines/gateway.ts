/** How a daemon finds the gateway, and knows that it is the right one. */
import { z } from 'zod';
import { Refusal } from '../errors.js';

/** The gateway's own certificate is made out to this name, so that it holds at any address. */
export const PINNED_NAME = 'gateway.super-agent.invalid';

/** The only name that a daemon knows for Temporal's namespace. The gateway puts the real name in its place. */
export const GATEWAY_NAMESPACE = 'super-agent';

/** These headers of a git request name the repository, if it is not the call's own, and a submodule's host. */
export const REPOSITORY_HEADER = 'x-repository';
export const HOST_HEADER = 'x-repository-host';

export const gatewayUrl = z.url({ protocol: /^https$/, error: 'expected an address that starts with https://' });

/** Without a pin, the gateway has a certificate that the machine trusts anyway. */
const gatewayAddress = z.object({ url: gatewayUrl, pin: z.string().optional() });

const invitation = gatewayAddress.extend({ secret: z.string().regex(/^[\w-]+$/) });
export type Invitation = z.infer<typeof invitation>;

const PREFIX = 'saj_';

/** A join token is one word, which needs no quotes in any shell. */
export function toJoinToken({ url, secret, pin }: Invitation): string {
  return PREFIX + Buffer.from([url, pin, secret, 'end'].join(' ')).toString('base64url');
}

export function fromJoinToken(token: string): Invitation {
  const [url, pin, secret, end] = Buffer.from(token.trim().slice(PREFIX.length), 'base64url').toString().split(' ');
  const { data } = invitation.safeParse({ url, secret, pin: pin || undefined });
  if (!data || end !== 'end')
    throw new Refusal('That is not a whole join token; copy it again from "super-agent machine add".');
  return data;
}

export const welcome = z.object({
  name: z.string().regex(/^[\w-]+$/),
  owner: z.string().nullable(),
  token: z.string(),
});
export type Welcome = z.infer<typeof welcome>;

/** What a daemon keeps from joining. */
export const credential = welcome.extend({
  url: gatewayUrl,
  certificate: z.string().optional(),
  /** The join token that was used. With it stored, running the same command again only starts the daemon. */
  joinedWith: z.string().optional(),
});
export type Credential = z.infer<typeof credential>;
