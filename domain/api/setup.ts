/** The first run. */
import { z } from 'zod';
import { provider } from '../models/providers.js';
import { folderChoice, folderView, modelChoice, providerChoice, setupChoices, setupState } from '../settings/setup.js';
import type { Operation } from './operation.js';

const problems = { 403: "The caller is not the instance's own owner.", 409: 'The first run is not open.' };

export const SETUP = {
  getSetup: {
    method: 'GET',
    path: '/setup',
    summary: 'Whether the first run is open to the caller',
    answer: z.object({ state: setupState, workspaces: z.array(z.string()), providers: z.array(provider) }),
  },
  listSetupModels: {
    method: 'POST',
    path: '/setup/models',
    summary: "List a provider's models",
    body: providerChoice,
    answer: z.object({ models: z.array(z.string()) }),
    problems,
  },
  checkSetupModel: {
    method: 'POST',
    path: '/setup/check',
    summary: 'Have a model call a tool, once',
    description: 'Nothing is saved.',
    body: modelChoice,
    answer: z.object({ durationMs: z.number() }),
    problems,
  },
  getSetupFolder: {
    method: 'GET',
    path: '/setup/folder',
    summary: "Look at a folder of the server's machine",
    query: folderChoice,
    answer: folderView,
    problems,
  },
  finishSetup: {
    method: 'POST',
    path: '/setup',
    summary: 'Save the model and the folder, and end the first run',
    description: "The key goes into a private file in the home, and the folder into the local machine's policy.",
    body: setupChoices,
    status: 202,
    answer: z.object({ state: setupState }),
    problems,
  },
} as const satisfies Record<string, Operation>;
