import { type Secrets, spellings } from '../../domain/secrets.js';

/**
 * Redacts output on its way into the log, where reading it in pages could otherwise split a secret in two. Bytes that
 * may be the start of a secret are held back until the rest has come, or until `last` is true.
 */
export function redactingStream(secrets: Secrets): (chunk: Buffer, last?: boolean) => Buffer {
  // As latin1 every byte is one character, so nothing else in the output is changed.
  const forms = spellings(secrets).map(([form, label]) => [Buffer.from(form).toString('latin1'), label] as const);
  const longest = Math.max(0, ...forms.map(([form]) => form.length));
  let held = '';

  function unfinishedFrom(text: string): number {
    for (let at = Math.max(0, text.length - longest); at < text.length; at++) {
      if (
        forms.some(
          ([form]) => form[0] === text[at] && form.length > text.length - at && form.startsWith(text.slice(at)),
        )
      )
        return at;
    }
    return text.length;
  }

  return (chunk, last = false) => {
    if (forms.length === 0) return chunk;
    const text = forms.reduce((rest, [form, label]) => rest.replaceAll(form, label), held + chunk.toString('latin1'));
    const end = last ? text.length : unfinishedFrom(text);
    held = text.slice(end);
    return Buffer.from(text.slice(0, end), 'latin1');
  };
}
