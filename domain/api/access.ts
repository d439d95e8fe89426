import { z } from 'zod';
import { word } from '../settings-fields.js';
import { listOf, type Operation, pageQuery, timestamp } from './operation.js';

const token = z
  .object({ id: z.string(), kind: z.string().describe('`person` or `bridge`.'), name: z.string(), at: timestamp })
  .meta({ id: 'Token' });

export const ACCESS = {
  listTokens: {
    method: 'GET',
    path: '/tokens',
    summary: "List the caller's tokens, or for an owner all",
    answer: listOf(token),
  },
  addToken: {
    method: 'POST',
    path: '/tokens',
    summary: 'Make a token for a person or a bridge',
    body: z.object({ name: word, bridge: z.boolean().default(false) }),
    status: 201,
    answer: token.omit({ at: true }).extend({ token: z.string().describe('It is not shown again.') }),
    problems: { 403: "Only the instance's own token makes others." },
  },
  revokeToken: { method: 'DELETE', path: '/tokens/{id}', summary: 'Revoke a token', answer: token },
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
