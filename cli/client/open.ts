import type { Client } from './api.js';

/** The link alone goes to standard output, so that a script can hand it to a browser. */
export async function printSignInLink(client: Client, person: string | undefined, json = false): Promise<void> {
  const link = await client.signInLink(person);
  console.log(json ? JSON.stringify(link) : link.url);
  if (!json) console.error(`It signs in as ${link.name}, once, within 10 minutes.`);
}
