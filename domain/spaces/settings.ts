/** What settings say of a space, and the checks that look at several parts of the settings at once. */
import { z } from 'zod';
import { nameKey } from '../people/people.js';
import { list, section, word } from '../settings/fields.js';
import { parts } from '../settings/parts.js';
import { channelId } from './channel-id.js';

/** A space gives only those values of a section in which it differs from the instance. */
function overriding<Shape extends z.ZodRawShape>({ out: { shape } }: { out: z.ZodObject<Shape> }) {
  const fields = Object.entries(shape).map(([key, field]) => {
    const hasDefault = field instanceof z.ZodDefault || field instanceof z.ZodPrefault;
    return [key, z.optional(hasDefault ? field.unwrap() : field)];
  });
  return section(Object.fromEntries(fields) as z.ZodRawShape) as unknown as z.ZodType<
    Partial<z.output<z.ZodObject<Shape>>>
  >;
}

const { repos, workspaces, mailboxes, calendars, rules, policies, mcp, peers, prompts } = parts;
const ownParts = { repos, workspaces, mailboxes, calendars, rules, policies, mcp, peers, prompts };

export const spaceEntry = z.strictObject({
  name: word,
  formerly: word.optional().describe('Its last name, when you rename it.'),
  people: z.array(word).max(10_000).describe('Its members, by their names under people.'),
  channels: list(channelId).describe("The ids of its chat channels and groups, and the API's scopes that are its own."),
  ...ownParts,
  machines: section({ onDemand: parts.machines.out.shape.onDemand }),
  timezone: parts.timezone.unwrap().optional(),
  language: parts.language.unwrap().optional(),
  limits: overriding(parts.limits),
  speculation: overriding(parts.speculation),
  sharing: overriding(parts.sharing),
  retention: overriding(parts.retention),
});

type Entry = z.output<typeof spaceEntry>;
type Lists = Pick<Entry, 'repos' | 'mailboxes' | 'calendars' | 'policies' | 'mcp' | 'peers'> & { channels?: string[] };
type Document = Lists & { people: z.output<typeof parts.people>; spaces: Entry[] };
type Path = (string | number)[];

/** The lists at the top of the settings, or in an entry of `spaces`. */
interface Holder {
  lists: Lists;
  path: Path;
  space?: Entry;
}

/** Someone's mail, calendar and personal policies are read in one space, of which they must be a member. */
function checkOwners({ people }: Document, { lists, path, space }: Holder, context: z.RefinementCtx): void {
  const owners = [
    ...(['mailboxes', 'calendars'] as const).flatMap((part) =>
      lists[part].map(({ owner }, index) => ({ name: owner, at: [part, index, 'owner'] })),
    ),
    ...lists.policies.flatMap(({ people: names = [] }, index) =>
      names.map((name) => ({ name, at: ['policies', index, 'people'] })),
    ),
  ];
  for (const { name, at } of owners) {
    if (!name) continue;
    const person = people.find((each) => each.role !== 'guest' && nameKey(each.name) === nameKey(name));
    const refuse = (message: string) => context.addIssue({ code: 'custom', path: [...path, ...at], message });
    if (!person) refuse(`${name} is not a member under people`);
    else if (space && !space.people.some((each) => nameKey(each) === nameKey(name) || each === person.id))
      refuse(`${name} is not in the space ${space.name}; add them to it, or move this entry to a space of theirs`);
  }
}

/** A source's messages can go to one space only. Other names need to be distinct only within their space. */
function checkDistinct(holders: Holder[], context: z.RefinementCtx): void {
  const taken = new Map<string, Holder>();
  for (const holder of holders) {
    const { lists, path, space } = holder;
    const names = {
      channels: lists.channels ?? [],
      repos: lists.repos.map(({ name }) => name),
      mailboxes: lists.mailboxes.map(({ address }) => address),
      ...Object.fromEntries(
        (['calendars', 'policies', 'mcp', 'peers'] as const).map((part) => [part, lists[part].map(({ name }) => name)]),
      ),
    };
    for (const [part, all] of Object.entries(names)) {
      const isSource = ['channels', 'repos', 'mailboxes'].includes(part);
      for (const [index, name] of all.entries()) {
        const key = JSON.stringify([isSource || space?.name, part, nameKey(name)]);
        const other = taken.get(key);
        if (other && other !== holder)
          context.addIssue({
            code: 'custom',
            path: [...path, part, index],
            message: `the space ${other.space?.name} has ${name} already`,
          });
        taken.set(key, holder);
      }
    }
  }
}

export function checkAcrossSpaces(document: Document, context: z.RefinementCtx): void {
  const holders: Holder[] = [
    { lists: document, path: [], space: document.spaces[0] },
    ...document.spaces.map((space, index) => ({ lists: space, path: ['spaces', index], space })),
  ];
  for (const holder of holders) checkOwners(document, holder, context);
  checkDistinct(holders, context);
}
