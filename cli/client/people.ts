import { PEOPLE } from '../../domain/api/people.js';
import { oneLine } from '../../domain/text.js';
import type { Client } from './api.js';
import { type OutputOptions, print } from './output.js';

export async function listPeople(client: Client, options: OutputOptions): Promise<void> {
  print(
    (await client.call(PEOPLE.listPeople)).items,
    options,
    'There is nobody.',
    ({ id, name, role, operator }) =>
      `${id}  ${(role ?? 'has left').padEnd(8)}  ${oneLine(name, 200)}${operator ? "  (holds the instance's token)" : ''}`,
  );
}

export async function nameOperator(client: Client, name: string, { json }: OutputOptions): Promise<void> {
  const named = await client.call(PEOPLE.nameOperator, { body: { name } });
  for (const notice of named.notices) console.error(notice);
  console.log(
    json ? JSON.stringify(named) : `The instance's token is ${named.name}'s, with its chat, Tickets and machines.`,
  );
}
