import { WORK } from '../../domain/api/work.js';
import type { Client } from './api.js';
import type { OutputOptions } from './output.js';
import { endWithReader, stripControls } from './terminal.js';

export async function diff(client: Client, id: string, { json }: OutputOptions): Promise<void> {
  const answer = await client.call(WORK.getTicketDiff, { params: { id } });
  const { patch, truncated } = answer;
  endWithReader();
  if (json) console.log(JSON.stringify(answer));
  // In a pipe the patch is left unchanged, so that `git apply` can use it.
  else if (patch) process.stdout.write(process.stdout.isTTY ? stripControls(patch) : patch);
  else if (!truncated) console.error(`${id} has changed nothing.`);
  if (!truncated) return;
  if (!json)
    console.error(`That is not all: it is too large. "super-agent show ${id}" names the folder that has the rest.`);
  process.exitCode = 1;
}
