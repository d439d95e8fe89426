import { z } from 'zod';
import { word } from '../settings/fields.js';
import { listOf, NO_CONTENT, type Operation, pageQuery, authorRole, timestamp } from './operation.js';

const token = z
  .object({
    id: z.string(),
    kind: z.string().describe('`person`, `bridge`, `peer`, or `session` for a sign-in.'),
    name: z.string(),
    at: timestamp,
  })
  .meta({ id: 'Token' });

const FOREIGN_PAGE = { 403: "The request does not come from the dashboard's own pages." };

export const ACCESS_API = {
  listTokens: {
    method: 'GET',
    path: '/tokens',
    summary: "List the caller's tokens, or for an owner all",
    answer: listOf(token),
  },
  addToken: {
    method: 'POST',
    path: '/tokens',
    summary: 'Make a token for a person, a bridge or a peer',
    body: z
      .object({
        name: word,
        bridge: z.boolean().default(false),
        peer: z
          .boolean()
          .default(false)
          .describe('The token is for the peer of that name, and opens only its A2A tasks.'),
      })
      .refine(({ bridge, peer }) => !(bridge && peer), 'a token is for a bridge or for a peer, and not for both'),
    status: 201,
    answer: token.omit({ at: true }).extend({ token: z.string().describe('It is not shown again.') }),
    problems: { 403: "Only the instance's own token makes others." },
  },
  revokeToken: { method: 'DELETE', path: '/tokens/{id}', summary: 'Revoke a token', answer: token },
  addSignInLink: {
    method: 'POST',
    path: '/sign-in-links',
    summary: 'Make a link that signs in to the dashboard, once',
    body: z.object({ name: word.optional().describe('The caller by default.') }),
    status: 201,
    answer: z.object({ name: z.string(), url: z.string(), expiresAt: timestamp }),
    problems: { 403: "A cookie makes no links, and only the instance's own token makes them for others." },
  },
  signIn: {
    method: 'POST',
    path: '/session',
    tokenless: true,
    summary: "Trade a link's secret for a cookie",
    body: z.object({ secret: z.string().max(200) }),
    ...NO_CONTENT,
    problems: { 401: 'The link has been used, or has expired.', ...FOREIGN_PAGE },
  },
  getSession: {
    method: 'GET',
    path: '/session',
    summary: 'Read who the caller is',
    answer: z.object({
      id: z.string().optional().describe("The person's `per_…` id."),
      name: z.string(),
      role: authorRole,
      agent: z.string().describe('What the agent answers to.'),
      forge: z.string().describe('What is behind the channel `github`: GitHub, Gitea or Forgejo.'),
      problems: z.array(z.string()).describe('Why a message would not be handled now.'),
    }),
  },
  signOut: {
    method: 'DELETE',
    path: '/session',
    tokenless: true,
    summary: "End the cookie's sign-in",
    ...NO_CONTENT,
    problems: FOREIGN_PAGE,
  },
  listAudit: {
    method: 'GET',
    path: '/audit',
    summary: 'List the audit log, newest first',
    ownersOnly: 'read the audit log',
    query: pageQuery.extend({ after: z.coerce.number().int().min(1).optional() }),
    answer: listOf(
      z.object({ at: timestamp, actor: z.string(), event: z.string(), subject: z.string(), details: z.unknown() }),
    ),
  },
} as const satisfies Record<string, Operation>;
