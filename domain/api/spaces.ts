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
  })
  .meta({ id: 'Space' });

export const SPACES = {
  listSpaces: {
    method: 'GET',
    path: '/spaces',
    summary: "List the caller's spaces",
    description: 'The list is empty if settings name no spaces.',
    answer: listOf(space),
  },
} as const satisfies Record<string, Operation>;
