import { z } from 'zod';
import { list, orName, positive, word } from '../settings/fields.js';

/** The name becomes part of the peer's id, and so of its Router's workflow id. */
const peerName = word.refine(
  (name) => /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u.test(name),
  'expected up to 64 letters, digits, spaces, ".", "_" and "-"',
);

/** Settings are stored and shown, so they hold the name of a variable and never the token. */
const tokenVariable = z
  .string()
  .trim()
  .transform((text) => text.replace(/^\$\{?(\w+)\}?$/, '$1'))
  .refine(
    (name) => /^PEER_\w+$/.test(name),
    'expected the name of a variable that starts with PEER_, such as PEER_LEGAL_TOKEN; put the token itself in .env',
  );

export const peer = orName(
  z.strictObject({
    name: peerName,
    url: z
      .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://' })
      .optional()
      .describe('Where Workers reach it over A2A.'),
    description: z.string().trim().min(1).max(300).optional().describe('What Workers may ask it for.'),
    token: tokenVariable.optional().describe('The PEER_… variable that holds the token which it gave us.'),
    approval: z.boolean().default(false).describe('A person must approve what a Worker sends it.'),
    approvers: z.array(word).min(1).optional().describe('Who may approve that.'),
    work: z.boolean().default(false).describe('It may start Tickets. Otherwise it may only ask.'),
    workspaces: z
      .array(word)
      .min(1)
      .max(2000)
      .optional()
      .describe("The workspaces and repositories in which its Tickets may work. By default, all of the team's."),
    mcp: list(word).describe('The MCP servers that its Tickets may call.'),
    asks: list(word).describe('The peers that its Tickets may ask in turn.'),
    dailyTokens: positive.optional().describe('What its requests may use in a day.'),
    dailyCost: z.number().positive().optional().describe('What its requests may cost in a day.'),
  }),
);

export type Peer = z.infer<typeof peer>;
