/** Who an account is, and whether a text speaks to the agent. */
import { forgeName } from '../../domain/forge/forge.js';
import { asPerson, type Person, sameName, stranger } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { Forge } from './forge.js';
import { Repository } from './repository.js';
import type { Account } from './shapes.js';

const personWith = ({ people }: Settings, login: string) =>
  people.find(({ github }) => github && sameName(github, login));

export function loginOf({ people }: Settings, id: string): string | undefined {
  return id.startsWith('@') ? id.slice(1) : people.find((person) => person.id === id)?.github;
}

export const isBot = ({ bots }: Settings, { login, bot }: Account): boolean =>
  bot || bots.some(({ name }) => sameName(name, login));

/** Settings come first. Only a repository that they list is asked, since anyone can install an App on their own. */
export async function whoIs(settings: Settings, account: Account | null, listed?: Repository): Promise<Person> {
  if (!account) return stranger('a deleted account');
  const { login } = account;
  const known = personWith(settings, login);
  if (known) return asPerson(known);
  const bot = settings.bots.find(({ name }) =>
    [login, login.replace(/\[bot\]$/, '')].some((each) => (each === login || account.bot) && sameName(name, each)),
  );
  if (bot) return stranger(bot.name, 'bot');
  return stranger(forgeName(login), !account.bot && (await listed?.mayWrite(login)) ? 'member' : 'guest');
}

/** The login by which people call the agent. Where a person has lent it theirs, they mean that person. */
export async function ownLogin(settings: Settings, forge: Forge | undefined): Promise<string | undefined> {
  const login = await forge?.login();
  return login && !personWith(settings, login) ? login.replace(/\[bot\]$/, '') : undefined;
}

/** Who is mentioned, in small letters. Code, quotations and comments mention nobody. */
export function mentionsIn(text: string): string[] {
  const prose = text
    .replace(/^ *(```|~~~)[^]*?(^ *\1|(?![^]))|`+[^`\n]+`+|<!--[^]*?-->/gm, ' ')
    .replace(/^ *>.*$/gm, '');
  const written = Array.from(prose.matchAll(/(?<![a-z\d/@.-])@([a-z\d][\w.-]*)(?![\w./-])/gi), ([, login = '']) =>
    login.toLowerCase(),
  );
  // A login may hold a dot, and so may the end of a sentence.
  return written.flatMap((login) => [login, login.split('.')[0]!]).map((login) => login.replace(/[_.-]+$/, ''));
}
