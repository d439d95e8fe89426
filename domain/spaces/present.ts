/** A person's present space: the command that shows and changes it, and what they are told of it. */
import type { Words } from '../language.js';
import { withoutFillers } from '../messages/sharing-commands.js';
import { type Space, spaceNamed } from './spaces.js';

export type SpaceCommand =
  | { verb: 'show' }
  | { verb: 'switch'; to: Space }
  /** The name is none of the sender's spaces. */
  | { verb: 'unknown'; name: string };

const MAX_COMMAND_CHARS = 300;

const SHOW = /^(?:spaces?|which space|(?:当前|我的|哪个)?空间) ?\??$/i;
/** With one word for a name, these are the command even if the name is wrong, since a slip must not go unnoticed. */
const SURE = [
  /^(?:(?:switch|change|go) (?:to )?(?:the )?)?space:? (?:to )?(.+)$/i,
  /^(?:switch|change) to (?:the )?(.+) space$/i,
  /^(?:(?:切换到?|进入)空间[ :]*|空间[ :]+)(.+)$/,
  /^(?:切换到|切到) ?(.+?) ?空间$/,
];
/** These are also the start of ordinary messages, such as "空间不足". */
const POSSIBLE = [/^switch to (.+)$/i, /^(?:空间|切换到|切到) ?(.+)$/];

const namesIn = (order: string, forms: RegExp[]) =>
  forms.flatMap((form) => form.exec(order)?.[1]?.replace(/^["'“‘「#]|["'”’」]$/g, '') ?? []);

/** `own` are the sender's spaces. Where spaces have no names, there is no such command. */
export function parseSpaceCommand(text: string, agentNames: string[], own: Space[]): SpaceCommand | undefined {
  if (text.length > MAX_COMMAND_CHARS || own.every(({ name }) => name === null)) return undefined;
  const order = withoutFillers(text.normalize('NFKC').replace(/[`*]/g, ''), agentNames);
  if (SHOW.test(order)) return { verb: 'show' };
  const named = own.map((space) => ({ ...space, name: space.name?.normalize('NFKC') ?? null }));
  const meant = namesIn(order, [...SURE, ...POSSIBLE]).flatMap((name) => spaceNamed(named, name)?.key ?? []);
  const to = own.find(({ key }) => key === meant[0]);
  if (to) return { verb: 'switch', to };
  const name = namesIn(order, SURE).find((each) => /^[\p{L}\p{N}_-]{1,40}$/u.test(each));
  return name === undefined ? undefined : { verb: 'unknown', name };
}

/** The space that the person has chosen if they are still in it, and otherwise their first. */
export const presentAmong = (own: Space[], chosen: string | undefined): Space | undefined =>
  own.find(({ key }) => key === chosen) ?? own[0];

/** This goes before a direct message from a space that is not its reader's present one. */
export const fromAnotherSpace = (name: string, opensThread: boolean): Words => ({
  en: `From the space ${name}${opensThread ? ' (reply to this message to answer there)' : ''}:`,
  zh: `来自空间 ${name}${opensThread ? '（回复这条消息即可在该空间作答）' : ''}：`,
});
