import { z } from 'zod';
import { settingsEdit } from '../settings/edits.js';
import { listOf, type Operation, pageQuery, timestamp } from './operation.js';
import { notices } from './people.js';

const ownersOnly = 'read or change settings';

const settings = z
  .object({ version: z.int().describe('Zero until something is saved.'), yaml: z.string() })
  .meta({ id: 'Settings' });

const saved = settings.extend({ notices: notices.default([]) });

const rewriting = z
  .object({ op: z.literal('rewrite'), yaml: z.string(), base: z.int().min(0).max(2e9) })
  .describe('A whole new text, with the version that it was made from.');

const CHANGED_SINCE = { 409: 'The same part has been changed since.' };

export const SETTINGS = {
  getSettings: { method: 'GET', path: '/settings', summary: 'Read the settings', ownersOnly, answer: settings },
  saveSettings: {
    method: 'PUT',
    path: '/settings',
    summary: 'Replace the settings',
    description: 'They apply at once. A document with a mistake changes nothing, and the problem names its line.',
    ownersOnly,
    body: z.object({ yaml: z.string() }),
    answer: saved,
  },
  listSettingsVersions: {
    method: 'GET',
    path: '/settings/versions',
    summary: 'List the versions of the settings, newest first',
    ownersOnly,
    query: pageQuery.extend({ after: z.coerce.number().int().min(1).max(2e9).optional() }),
    answer: listOf(settings.extend({ source: z.string(), at: timestamp })),
  },
  getSettingsDocument: {
    method: 'GET',
    path: '/settings/document',
    summary: 'Read the settings as they are written, with what an editor needs',
    ownersOnly,
    answer: settings.extend({
      values: z.unknown().describe('The YAML as JSON, without defaults.'),
      file: z.string().nullable().describe('The file that they are applied from whenever it is saved.'),
      readyPolicies: z.record(z.string(), z.string()),
      shippedPrompts: z.record(z.string(), z.string()),
    }),
  },
  editSettings: {
    method: 'PATCH',
    path: '/settings',
    summary: 'Change a part of the settings',
    description: 'Comments stay, and so does what others have changed. `was` is the value that the caller saw there.',
    ownersOnly,
    body: z.discriminatedUnion('op', [...settingsEdit.options, rewriting]),
    answer: saved,
    problems: CHANGED_SINCE,
  },
  undoSettings: {
    method: 'POST',
    path: '/settings/versions/{version}/undo',
    summary: "Take back one version's changes, as a new version",
    ownersOnly,
    params: z.object({ version: z.coerce.number().int().min(1).max(2e9) }),
    answer: saved,
    problems: CHANGED_SINCE,
  },
} as const satisfies Record<string, Operation>;
