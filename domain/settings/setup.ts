/** What a person chooses at the first run, in the dashboard and in `init` alike. */
import { z } from 'zod';

/** People paste an address without its scheme, or that of the route itself. */
const baseUrl = z
  .string()
  .trim()
  .max(500)
  .transform((given) =>
    given.includes('://') || /^[/~.]/.test(given)
      ? given
      : `${/^(localhost|[\d.]+|\[.*\])(:|\/|$)|:\d+/.test(given) ? 'http' : 'https'}://${given}`,
  )
  .transform((given) => given.replace(/(\/chat\/completions|(?<=\/v1)\/(responses|messages|models))?\/*$/, ''))
  .pipe(z.url({ protocol: /^https?$/, error: 'expected an address such as http://127.0.0.1:11434/v1' }));

const key = z
  .string()
  .trim()
  .max(1000)
  .regex(/^[\x21-\x7e]*$/, 'a key has no spaces and only ASCII characters; copy it again')
  .optional();

export const providerChoice = z.object({ baseUrl, key });
export const modelChoice = providerChoice.extend({
  model: z.string().trim().min(1, 'name one').max(200).regex(/^.*$/),
});
export const folderChoice = z.object({ folder: z.string().trim().max(4000) });
export const setupChoices = modelChoice.extend(folderChoice.partial().shape);

export const folderView = z.object({
  path: z.string(),
  parent: z.string().nullable(),
  repository: z.boolean().describe('Tickets then work in clones of it. Otherwise they change it in place.'),
  problem: z.string().nullable().describe('Why it cannot be chosen.'),
  folders: z.array(z.object({ name: z.string(), path: z.string(), repository: z.boolean() })),
});

export const setupState = z
  .enum(['open', 'starting', 'closed'])
  .describe('It is `open` while `start` runs without a model, and `starting` while the parts take up the choices.');

export type SetupState = z.output<typeof setupState>;
export type ProviderChoice = z.output<typeof providerChoice>;
export type ModelChoice = z.output<typeof modelChoice>;
export type SetupChoices = z.output<typeof setupChoices>;
export type FolderView = z.output<typeof folderView>;

/** What the API may ask of the `start` that runs it, until the first run is over. */
export interface FirstRun {
  state(): Promise<{ state: SetupState; workspaces: string[] }>;
  models(provider: ProviderChoice): Promise<string[]>;
  check(model: ModelChoice): Promise<{ durationMs: number }>;
  browse(choice: { folder: string }): Promise<FolderView>;
  finish(choices: SetupChoices): Promise<{ state: SetupState }>;
}
