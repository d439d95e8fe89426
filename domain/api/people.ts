import { z } from 'zod';
import { word } from '../settings/fields.js';
import { listOf, type Operation, authorRole } from './operation.js';

const person = z
  .object({
    id: z.string().describe('It outlives a change of name, and is never given to anyone else.'),
    name: z.string(),
    role: authorRole.nullable().describe('Null for someone who has left.'),
    listed: z.boolean().describe('Settings list them under `people`.'),
    operator: z.boolean().describe("They hold the instance's token."),
  })
  .meta({ id: 'Person' });

export const notices = z.array(z.string()).describe('What the change left in doubt, and how to settle it.');

export const PEOPLE = {
  listPeople: {
    method: 'GET',
    path: '/people',
    summary: 'List the people, and for an owner also those who have left',
    answer: listOf(person),
  },
  nameOperator: {
    method: 'PUT',
    path: '/people/operator',
    summary: "Say who holds the instance's token",
    description:
      'They are added to settings as an owner, unless they are there. Their chat, Tickets and machines stay theirs.',
    body: z.object({ name: word }),
    answer: person.pick({ id: true, name: true }).extend({ notices }),
    problems: { 403: "The caller does not hold the instance's token.", 409: 'Its holder has said so already.' },
  },
} as const satisfies Record<string, Operation>;
