import { MESSAGES } from '../../domain/api/messages.js';
import { pathOf } from '../../domain/api/operation.js';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { MAX_TOTAL_BYTES, sizeInWords } from '../../domain/messages/files.js';
import { readerOfCaller } from '../../domain/people/access.js';
import { asPerson, personNamed } from '../../domain/people/people.js';
import type { Reader } from '../../domain/people/reader.js';
import type { Channel, Intake } from '../channel.js';
import { type Attached, withFiles } from '../common/files.js';

type Posted = { id: string } | { name: string; text: string };

/** A message makes its files readable to all who read it, so its sender may name only those that they may open. */
async function asAttached(intake: Intake, sender: Reader, file: Posted): Promise<Attached> {
  if ('text' in file)
    return { name: file.name, type: 'text/plain', load: () => Promise.resolve(Buffer.from(file.text)) };
  const found = await intake.findFile(file.id, sender);
  if (!found) throw new Refusal(`files: there is no file ${file.id}; upload it first`);
  const { load, ...stored } = found;
  return { name: stored.name, size: stored.size, stored, load };
}

/** The HTTP API as a channel: the dashboard's chat and the terminal's, and the way in for any other chat system. */
export const web: Channel = {
  name: 'web',

  serve(app, intake) {
    app.post(pathOf(MESSAGES.sendMessage), async (request, response) => {
      const { text, images, files, thread, replyTo, id, author, addressed, scope, event, bot } = parseOrRefuse(
        MESSAGES.sendMessage.body,
        request.body,
      );
      if (text.trim() === '' && !images?.length && !files?.length) throw new Refusal('text: a message cannot be blank');
      if (bot && !author) throw new Refusal('author: a bot needs a name');
      const settings = await intake.settings();
      const caller = intake.callerOf(request);
      if (caller.token === 'bridge' && !author) throw new Refusal('author: a bridge must say who wrote the message');
      if (author && caller.token !== 'bridge' && caller.role !== 'owner')
        throw new Refusal("author: only an owner's or a bridge's token may set it");
      const person = author ? personNamed(settings, author, { bot: bot ?? false }) : asPerson(caller);
      const sender = readerOfCaller(caller);
      const attached = await Promise.all((files ?? []).map((file) => asAttached(intake, sender, file)));
      if (attached.reduce((total, { size = 0 }) => total + size, 0) > MAX_TOTAL_BYTES)
        throw new Refusal(`files: together they may be at most ${sizeInWords(MAX_TOTAL_BYTES)}`);
      const accepted = await intake.accept({
        channel: 'web',
        // Each caller's keys are its own, so that nobody can take up another's ahead of time.
        key: id && caller.token !== 'instance' ? `${caller.token}\n${caller.id}\n${id}` : (id ?? undefined),
        thread: thread ?? undefined,
        replyTo: replyTo ?? undefined,
        scope: scope ?? undefined,
        event: event ?? 'message',
        author: person,
        relayed: Boolean(author),
        sender,
        confined: caller.token === 'person' && !author,
        bot: person.role === 'bot' || (bot ?? false),
        addressed: addressed ?? true,
        ...(attached.length > 0 ? await withFiles(intake, person, text, attached) : { text }),
        uploadedImages: images ?? undefined,
      });
      response.status(202).json(accepted);
    });
  },

  // Clients read sent messages from the store, so marking one as sent is all there is to do.
  send: () => Promise.resolve(),
};
