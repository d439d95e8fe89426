import { z } from 'zod';
import { listOf, type Operation } from './operation.js';

/** Any request under /v1 may name its space in this header, or as `space` in its query. */
export const SPACE_HEADER = 'Super-Agent-Space';

export const spaceName = z.string().trim().min(1).max(200);

const space = z
  .object({
    name: z.string(),
    people: z.array(z.string()).describe('The names of its members.'),
    closed: z.boolean().describe("Settings no longer list it. Only the instance's token reaches it."),
    deleting: z.boolean().describe('It is being deleted. It leaves the list when nothing is left of it.'),
    current: z.boolean().describe('A request that names no other space, and no id of another, is served in it.'),
  })
  .meta({ id: 'Space' });

export const SPACES = {
  listSpaces: {
    method: 'GET',
    path: '/spaces',
    summary: "List the caller's spaces",
    description: 'The list is empty if settings name no spaces.',
    query: z.object({
      holding: z
        .string()
        .min(1)
        .max(1000)
        .optional()
        .describe('Only the space that has this id, or a Thread of this key.'),
    }),
    answer: listOf(space),
  },
  deleteSpace: {
    method: 'DELETE',
    path: '/spaces/{name}',
    summary: 'Delete a closed space, with all that it holds',
    description: 'The deletion goes on by itself, also after a restart. Asking again does no harm.',
    status: 202,
    answer: z.object({ name: z.string(), finished: z.boolean().describe('Nothing is left of it already.') }),
    problems: {
      403: "Only the instance's token can delete a space.",
      409: 'It is the first space, or settings still list it.',
    },
  },
} as const satisfies Record<string, Operation>;
