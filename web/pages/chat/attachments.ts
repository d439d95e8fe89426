import { getBOMEncoding } from '@exodus/bytes/encoding-browser.js';
import { useState } from 'react';
import { toast } from '../../components/toasts';
import { newKey, request } from '../../data/client';
import { useAction } from '../../data/queries';

const IMAGE = /^image\/(png|jpeg|gif|webp)$/;
/** The server has the last word on both. These spare the wait for it. */
const MAX_IMAGE_BYTES = 5 * 1024 * 1024;
const MAX_TEXT_BYTES = 390_000;

export type Attachment = { key: string; name: string } & ({ image: string } | { text: string });

const NOT_TEXT = 'it is not UTF-8 text, nor a PNG, JPEG, GIF or WebP image; if it is text, save it as UTF-8';

/** A browser gives a file's type without a charset, so only a byte-order mark can declare one. */
function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(NOT_TEXT, { cause });
  }
}

async function textOf(file: File): Promise<string> {
  if (file.size > MAX_TEXT_BYTES)
    throw new Error('only images of up to 5 MB, and text files of up to 390 KB, can be attached');
  const bytes = new Uint8Array(await file.arrayBuffer());
  const text = decode(bytes);
  if (/\0|^%PDF/.test(text)) throw new Error(NOT_TEXT);
  return text;
}

async function read(file: File): Promise<Attachment> {
  const named = { key: newKey(), name: file.name || 'image' };
  if (!IMAGE.test(file.type)) return { ...named, text: await textOf(file) };
  if (file.size > MAX_IMAGE_BYTES) throw new Error('an image may be at most 5 MB; scale it down');
  return { ...named, image: (await request<{ id: string }>('POST', '/images', file)).id };
}

export function useAttachments() {
  const [list, setList] = useState<Attachment[]>([]);
  const adding = useAction(
    async (files: File[]) => {
      for (const file of files) {
        await read(file).then(
          (attachment) => setList((others) => [...others, attachment]),
          (error: Error) => toast(`${file.name} was not attached: ${error.message}.`, { failed: true }),
        );
      }
    },
    { waits: false },
  );
  return {
    list,
    add: adding.mutate,
    busy: adding.isPending,
    remove: (...gone: Attachment[]) => setList((all) => all.filter((each) => !gone.includes(each))),
    /** As `POST /messages` takes them. */
    fields: {
      images: list.flatMap((each) => ('image' in each ? [each.image] : [])),
      files: list.flatMap((each) => ('text' in each ? [{ name: each.name, text: each.text }] : [])),
    },
  };
}
