import { z } from 'zod';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { MAX_IMAGES } from '../../domain/images.js';
import { personNamed, sameName } from '../../domain/people.js';
import { AGENT, MAX_MESSAGE_CHARS, ROUTINE_EVENT } from '../../domain/triggers.js';
import type { Channel } from '../channel.js';
import { MAX_FILES, MAX_SPILL_CHARS, withFiles } from '../common/files.js';

/** Keys are compared exactly, so one that the store would have to alter is refused. */
const key = z
  .string()
  .min(1)
  .max(256)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'expected no control characters');

const postedMessage = z.object({
  text: z.string().max(MAX_MESSAGE_CHARS, `a message may be at most ${MAX_MESSAGE_CHARS} characters long`),
  images: z.array(key).max(MAX_IMAGES, `a message may have at most ${MAX_IMAGES} images`).nullish(),
  files: z
    .array(z.object({ name: key, text: z.string() }))
    .max(MAX_FILES, `a message may have at most ${MAX_FILES} files`)
    .refine(
      (files) => files.reduce((chars, { name, text }) => chars + name.length + text.length + 20, 0) <= MAX_SPILL_CHARS,
      `together they may be at most ${MAX_SPILL_CHARS} characters long`,
    )
    .nullish(),
  thread: key.nullish(),
  id: key.nullish(),
  author: key
    .trim()
    .min(1)
    .refine((name) => !sameName(name, AGENT), `"${AGENT}" is reserved for the agent's own messages`)
    .nullish(),
  addressed: z.boolean().nullish(),
  scope: key.nullish(),
  event: key.refine((name) => name !== 'report' && name !== ROUTINE_EVENT, 'that name is reserved').nullish(),
  bot: z.boolean().nullish(),
});

/** The HTTP API as a channel: the dashboard's chat and the terminal's, and the way in for any other chat system. */
export const web: Channel = {
  name: 'web',

  receive(app, intake) {
    app.post('/v1/messages', async (request, response) => {
      const { text, images, files, thread, id, author, addressed, scope, event, bot } = parseOrRefuse(
        postedMessage,
        request.body,
      );
      if (text.trim() === '' && !images?.length && !files?.length) throw new Refusal('text: a message cannot be blank');
      if (bot && !author) throw new Refusal('author: a bot needs a name');
      const settings = await intake.settings();
      const caller = intake.callerOf(request);
      if (caller.token === 'bridge' && !author) throw new Refusal('author: a bridge must say who wrote the message');
      if (author && caller.token !== 'bridge' && caller.role !== 'owner')
        throw new Refusal("author: only an owner's or a bridge's token may set it");
      const person = author
        ? personNamed(settings, author, { bot: bot ?? false })
        : { name: caller.name, role: caller.role };
      const attached = (files ?? []).map(({ name, text: contents }) => ({
        name,
        type: 'text/plain',
        load: () => Promise.resolve(Buffer.from(contents)),
      }));
      const accepted = await intake.accept({
        channel: 'web',
        // Each caller's keys are its own, so that nobody can take up another's ahead of time.
        key: id && caller.token !== 'instance' ? `${caller.token}\n${caller.name}\n${id}` : (id ?? undefined),
        thread: thread ?? undefined,
        scope: scope ?? undefined,
        event: event ?? 'message',
        author: person,
        relayed: Boolean(author),
        confined: caller.token === 'person' && !author,
        bot: person.role === 'bot' || (bot ?? false),
        addressed: addressed ?? true,
        ...(attached.length > 0 ? await withFiles(intake, person, text, attached) : { text }),
        images: images ?? undefined,
      });
      response.status(202).json(accepted);
    });
  },

  // Clients read sent messages from the store, so marking one as sent is all there is to do.
  send: () => Promise.resolve(),
};
