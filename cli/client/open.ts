import type { Environment } from '../../runtime/environment.js';
import { clientFor } from './spaces.js';

/** The link alone goes to standard output, so that a script can hand it to a browser. */
export async function printSignInLink(env: Environment, person: string | undefined, json = false): Promise<void> {
  const made = await (await clientFor(env)).signInLink(person);
  const space = env.SUPER_AGENT_SPACE;
  const link = space ? { ...made, url: made.url.replace('#', () => `?space=${encodeURIComponent(space)}#`) } : made;
  console.log(json ? JSON.stringify(link) : link.url);
  if (!json) console.error(`It signs in as ${link.name}, once, within 10 minutes.`);
}
