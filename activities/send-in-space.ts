/** What sending must mind because one app speaks for every space. */
import type { Thread } from '../domain/messages/triggers.js';
import { spacesOfPerson } from '../domain/people/access.js';
import { hasAuthority, personWithId } from '../domain/people/people.js';
import { isSharedChat } from '../domain/spaces/addresses.js';
import { fromAnotherSpace, presentAmong } from '../domain/spaces/present.js';
import { sourceOfThread } from '../domain/spaces/sources.js';
import { tellOperator } from '../runtime/part.js';
import type { Database } from '../store/database.js';
import type { Pending } from '../store/messages/outbox.js';

type Db = Database<'placing' | 'settings' | 'languages' | 'threads' | 'outbox'>;

/** The line that tells a person that a direct message is not from their present space. It is empty if it is. */
export async function headingFor({ read, space }: Db, { id, key, channel, chat }: Thread): Promise<string> {
  if (chat === null || !isSharedChat(channel)) return '';
  const own = spacesOfPerson((await read.settings.directory()).spaces, chat);
  const name = own.length > 1 && own.find((each) => each.key === space)?.name;
  if (!name || presentAmong(own, await read.placing.chosenBy(chat))?.key === space) return '';
  return `${fromAnotherSpace(name, key === id)[await read.languages.of(chat, id)]}\n\n`;
}

/**
 * Keeps a message out of a channel or repository that has passed to another space. Whoever asked there gets it in their
 * own chat. Returns false if the Thread is still this space's.
 */
export async function divertIfMoved(db: Db, thread: Thread, { id, courtesy, describes }: Pending): Promise<boolean> {
  const source = sourceOfThread(thread);
  if (!source || !(await db.read.placing.isAnothers(source))) return false;
  const problem = 'its channel or repository now belongs to another space';
  const isDiverted = await db.transaction(async (tx) => {
    const settings = await tx.settings.current();
    const asker = courtesy || describes ? undefined : await tx.outbox.askerOf(id);
    const isHeard = asker !== undefined && hasAuthority(personWithId(settings, asker).role);
    await (isHeard
      ? tx.outbox.move(id, await tx.threads.openWith(asker, settings))
      : tx.outbox.close(id, 'dropped', problem));
    return isHeard;
  });
  if (!isDiverted && !courtesy) tellOperator(`Dropped the message ${id} for ${thread.key} (${thread.id}): ${problem}`);
  return true;
}
