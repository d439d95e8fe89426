import { z } from 'zod';
import { listOf, type Operation, pageQuery, timestamp } from './operation.js';

const ownersOnly = 'read or change settings';

const settings = z
  .object({ version: z.int().describe('Zero until something is saved.'), yaml: z.string() })
  .meta({ id: 'Settings' });

export const SETTINGS = {
  getSettings: { method: 'GET', path: '/settings', summary: 'Read the settings', ownersOnly, answer: settings },
  saveSettings: {
    method: 'PUT',
    path: '/settings',
    summary: 'Replace the settings',
    description: 'They apply at once. A document with a mistake changes nothing, and the problem names its line.',
    ownersOnly,
    body: z.object({ yaml: z.string() }),
    answer: settings,
  },
  listSettingsVersions: {
    method: 'GET',
    path: '/settings/versions',
    summary: 'List the versions of the settings, newest first',
    ownersOnly,
    query: pageQuery.extend({ after: z.coerce.number().int().min(1).max(2e9).optional() }),
    answer: listOf(settings.extend({ source: z.string(), at: timestamp })),
  },
} as const satisfies Record<string, Operation>;
