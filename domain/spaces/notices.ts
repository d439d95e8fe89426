/** What a change of settings has done to spaces that its author may not have meant. Nothing is said twice. */
import { hasAuthority, nameKey } from '../people/people.js';
import type { Settings } from '../settings/settings.js';
import { isChatId } from './channel-id.js';
import { fallenToFirst } from './sources.js';
import type { Space } from './spaces.js';

const MAX_NAMED = 10;

function doubtsAbout({ people, spaces: entries }: Settings, spaces: Space[]): string[] {
  const known = new Set(people.flatMap(({ id, name }) => [id, nameKey(name)]));
  const strangers = entries.flatMap(({ name, people: names }) =>
    names
      .filter((each) => !known.has(nameKey(each)))
      .map((each) => `The space ${name} names ${each}, who is not under people; add them there, or mend the name.`),
  );
  const outside = people
    .filter(({ id, role }) => hasAuthority(role) && !spaces.some(({ members }) => members.has(id)))
    .map(({ name }) => `${name} is in no space, and so is a guest in all; add them to the people of one.`);
  const ownerless = spaces
    .filter(
      ({ name, listed, settings }) => name !== null && listed && !settings.people.some(({ role }) => role === 'owner'),
    )
    .map(({ name }) => `The space ${name} has no owner, so what is for owners there goes to the instance's token.`);
  const closed = spaces
    .filter(({ listed, deleting }) => !listed && !deleting)
    .map(
      ({ name }) =>
        `The space ${name} is closed, and keeps what it holds. List it again to open it, give an entry "formerly: ${name}" if that is its new name, or remove it for good: super-agent space delete ${JSON.stringify(name)}`,
    );
  const usesChats = people.some(({ slack, feishu }) => slack ?? feishu);
  const unmatched = entries.flatMap(({ name, channels }) =>
    channels
      .filter((each) => usesChats && !isChatId(each))
      .map(
        (each) =>
          `The space ${name} lists ${each}, which can only be a scope of the API; for a channel in Slack or Feishu, give its id.`,
      ),
  );
  return [...strangers, ...outside, ...ownerless, ...closed, ...unmatched];
}

interface State {
  whole: Settings;
  spaces: Space[];
}

export function noticesOfSpaces(before: State, after: State): string[] {
  const told = new Set(doubtsAbout(before.whole, before.spaces));
  const [first] = before.whole.spaces;
  const opened =
    first && after.whole.spaces.length === 0
      ? [`Settings list no spaces now, so everyone under people reads the team's Threads of ${first.name}.`]
      : [];
  const fallen = fallenToFirst(before.spaces, after.spaces).map(
    (name) => `No space lists ${name} now, so what is said there goes to ${after.spaces[0]!.name}.`,
  );
  return [...opened, ...fallen, ...doubtsAbout(after.whole, after.spaces).filter((doubt) => !told.has(doubt))].slice(
    0,
    MAX_NAMED,
  );
}
