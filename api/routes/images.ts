import { raw, type Router } from 'express';
import { MESSAGES } from '../../domain/api/messages.js';
import { Refusal } from '../../domain/errors.js';
import { MAX_IMAGE_BYTES } from '../../domain/messages/images.js';
import type { Database } from '../../store/database.js';
import { callerOf, readerOf } from '../auth.js';
import { found } from '../problems.js';
import { mount, routes } from '../serve.js';

/** The body is the image itself, so this goes before the JSON parser. */
export function imageUpload(db: Database<'images'>): Router {
  return routes(
    mount(MESSAGES.addImage, raw({ limit: MAX_IMAGE_BYTES, type: () => true }), async (request, response) => {
      const bytes: unknown = request.body;
      if (!Buffer.isBuffer(bytes)) throw new Refusal("Send the image's bytes as the body.");
      // The gateway serves this route too, and has noted which machine is calling.
      const uploader = (response.locals.machine as string | undefined) ?? callerOf(request).id;
      response.status(201).json({ id: await db.transaction((tx) => tx.images.add(bytes, uploader)) });
    }),
  );
}

export function imageRoutes({ read }: Database<'images'>): Router {
  return routes(
    mount(MESSAGES.getImage, async (request, response) => {
      const { type, bytes } = found(await read.images.find(String(request.params.id), readerOf(request)), 'image');
      response.type(type).set('Cache-Control', 'private, max-age=3600').send(bytes);
    }),
  );
}
