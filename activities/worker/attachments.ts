/** How a Worker learns where the files are that people have attached. */
import { Refusal } from '../../domain/errors.js';
import { sizeInWords, type StoredFile } from '../../domain/messages/files.js';
import type { Card } from '../../domain/models/transcript.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'attachments'>;

function whyNotThere({ machine, place }: Ticket): string {
  if (machine === null) return 'you have no machine to open it on';
  return place
    ? `your folder on ${machine} was made by a daemon that is too old to receive files`
    : 'your folder is not ready yet';
}

const REDACTED = 'What looked like a secret in it was replaced by a label such as [redacted]. Say so in your report.';

/** Where a file is, and whether it differs from what was attached. */
export function describeFile(ticket: Ticket, { name, redacted }: StoredFile) {
  const folder = ticket.place?.attachments;
  const where = folder ? { path: `${folder}/${name}` } : { name, notInWorkbench: whyNotThere(ticket) };
  return { ...where, ...(redacted && { changed: REDACTED }) };
}

/** The field of a card that gives the paths of the Ticket's files, or of those that one message has brought. */
export async function attachedFiles(tx: Tx, ticket: Ticket, trigger?: string): Promise<{ files?: object[] }> {
  const files = await tx.attachments.of(ticket.parent ?? ticket.id, trigger);
  if (files.length === 0) return {};
  return { files: files.map((file) => ({ ...describeFile(ticket, file), size: sizeInWords(file.size) })) };
}

/** Answers a Worker's `recall` of a file, by putting that file in its workbench. */
export async function recallFile(tx: Tx, ticket: Ticket, id: string): Promise<Card> {
  const file = await tx.attachments.fetch(ticket, id);
  if (!file) throw new Refusal(`there is no file ${id} in any message that you may read`);
  return { id, kind: 'file', ...describeFile(ticket, file) };
}
