/** What a change of settings has done to spaces that its author may not have meant. Nothing is said twice. */
import { hasAuthority, nameKey, sameName } from '../people/people.js';
import type { Settings, SpaceEntry } from '../settings/settings.js';
import { isChatId } from './channel-id.js';
import { fallenToFirst } from './sources.js';
import type { Space } from './spaces.js';

const MAX_NAMED = 10;

/** A peer without an address may be one that only asks. So it is doubted only if something shows that a space is meant. */
function doubtsAboutPeers({ peers: atTop, spaces: entries }: Settings): string[] {
  const peersOf = (entry: SpaceEntry) =>
    [...(entry === entries[0] ? atTop : []), ...entry.peers].filter(({ url }) => !url);
  return entries.flatMap((own) =>
    peersOf(own).flatMap(({ name, description }) => {
      const listing = `The space ${own.name} lists the peer ${name}`;
      const other = entries.find((each) => sameName(each.name, name));
      if (other) {
        const isMutual = peersOf(other).some((each) => sameName(each.name, own.name));
        return isMutual ? [] : `${listing}, which answers only once it lists ${own.name} under its own peers.`;
      }
      const renamed = entries.find(({ formerly }) => formerly !== undefined && sameName(formerly, name));
      if (renamed) return `${listing}, which is called ${renamed.name} now; change the name there too.`;
      return description ? `${listing}, which has no url and is no space, so it cannot be asked.` : [];
    }),
  );
}

/** The doubts that the document shows by itself, without what is stored. */
export function doubtsAboutEntries(whole: Settings): string[] {
  const { people, spaces: entries } = whole;
  const known = new Set(people.flatMap(({ id, name }) => [id, nameKey(name)]));
  const strangers = entries.flatMap(({ name, people: names }) =>
    names
      .filter((each) => !known.has(nameKey(each)))
      .map((each) => `The space ${name} names ${each}, who is not under people; add them there, or mend the name.`),
  );
  return [...strangers, ...doubtsAboutPeers(whole)];
}

function doubtsAbout(whole: Settings, spaces: Space[]): string[] {
  const { people, spaces: entries } = whole;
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
  return [...doubtsAboutEntries(whole), ...outside, ...ownerless, ...closed, ...unmatched];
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
