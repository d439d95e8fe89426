import { z } from 'zod';
import { listOf, type Operation, timestamp } from './operation.js';

const open = { method: 'GET', unversioned: true, tokenless: true } as const;

export const SYSTEM = {
  getHealth: {
    ...open,
    path: '/healthz',
    summary: 'Ask whether the API is up',
    answer: z.object({ status: z.literal('ok') }),
  },
  getReadiness: {
    ...open,
    path: '/readyz',
    summary: 'Ask whether a message would be handled now',
    answer: z.object({ status: z.literal('ready') }),
    problems: { 503: 'It would wait, for the reason given.' },
  },
  getOpenApi: { ...open, path: '/openapi.json', summary: 'Read this document', answer: z.looseObject({}) },
  getSettingsSchema: {
    ...open,
    path: '/settings.schema.json',
    summary: "Read the settings' JSON Schema",
    answer: z.looseObject({}),
  },
  getMetrics: {
    method: 'GET',
    path: '/metrics',
    unversioned: true,
    summary: "Read the metrics, in Prometheus's text format",
    answer: z.string(),
    answerType: 'text/plain',
  },
  listMeasures: {
    method: 'GET',
    path: '/measures',
    summary: 'List spending, batch size and latency by the hour',
    query: z.object({ hours: z.coerce.number().int().min(1).max(720).default(24) }),
    answer: listOf(
      z.object({
        hour: timestamp,
        tokens: z.number(),
        cost: z.number(),
        batchSize: z.number().nullable().describe('The mean. Null for an hour without any.'),
        latencyMs: z.number().nullable().describe('The mean. Null for an hour without any.'),
      }),
    ),
  },
  listSources: {
    method: 'GET',
    path: '/sources',
    summary: "List the channels' sources and their health",
    answer: listOf(z.object({ name: z.string(), problem: z.string().nullable() })),
  },
} as const satisfies Record<string, Operation>;
