import { stranger } from '../../domain/people/people.js';
import { oneLine } from '../../domain/text.js';
import type { Intake } from '../channel.js';

/** What could not be read is kept on record, in a Thread of its own. */
export async function recordUnreadable(
  intake: Intake,
  channel: string,
  key: string,
  why: string,
  chat?: string,
): Promise<void> {
  await intake.accept({
    channel,
    key,
    thread: key,
    chat,
    author: stranger(channel),
    bot: true,
    event: 'unreadable',
    addressed: false,
    text: oneLine(why, 500),
    ignore: 'it could not be read',
  });
}
