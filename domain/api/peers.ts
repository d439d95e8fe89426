/** The routes for other agents. The A2A protocol documents their bodies. */
import { z } from 'zod';
import { bytes, type Operation } from './operation.js';

const PEERS_ONLY = { 401: "It takes a peer's token, and this one is missing, wrong or revoked." };

export const PEERS = {
  getAgentCard: {
    method: 'GET',
    path: '/.well-known/agent-card.json',
    unversioned: true,
    tokenless: true,
    summary: 'Read the A2A Agent Card',
    answer: z.looseObject({ name: z.string() }),
  },
  callAsPeer: {
    method: 'POST',
    path: '/a2a',
    unversioned: true,
    summary: "Call a method of A2A 1.0 over JSON-RPC, with a peer's token",
    description: 'It needs the header `A2A-Version: 1.0`. The streaming methods answer with server-sent events.',
    body: z.looseObject({ jsonrpc: z.literal('2.0'), method: z.string() }),
    answer: z.looseObject({ jsonrpc: z.literal('2.0') }),
    problems: { ...PEERS_ONLY, 429: 'The peer has too many calls open.' },
  },
  getFileAsPeer: {
    method: 'GET',
    path: '/a2a/files/{id}',
    unversioned: true,
    summary: "Read a file of one of the peer's own tasks",
    answer: bytes,
    answerType: '*/*',
    problems: PEERS_ONLY,
  },
} as const satisfies Record<string, Operation>;
