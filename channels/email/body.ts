/** A mail's text, whatever form it came in. */
import { buffer } from 'node:stream/consumers';
import { Joiner, type MimeNode, Splitter, type SplitterChunk } from '@zone-eu/mailsplit';
import { type Attachment, simpleParser, type ParsedMail } from 'mailparser';
import { messageOf, Refusal } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { htmlToText } from './html.js';

const MAX_SUBJECT_CHARS = 300;

export interface Parsed {
  mail: ParsedMail;
  body: string;
  /** The same text in its other form, if the mail has both plain text and HTML. */
  alternative: string;
}

const alternativeAround = ({ parentNode: parent }: MimeNode): MimeNode | undefined =>
  !parent ? undefined : parent.multipart === 'alternative' ? parent : alternativeAround(parent);

/**
 * The mail parser joins every inline text part to the body, and so would make a file, or a forwarded mail's text, the
 * sender's words. This marks such parts as attachments.
 */
async function withOneBody(source: Buffer): Promise<Buffer> {
  const body: MimeNode[] = [];
  let previous: MimeNode | undefined;

  function isBody(part: MimeNode): boolean {
    const last = body.at(-1);
    if (part.filename && !part.root) return false;
    if (!last) return true;
    // Apple Mail cuts the body in two where a file stands in it.
    if (part.contentType === last.contentType) return previous !== last && part.parentNode === last.parentNode;
    return alternativeAround(part) !== undefined && alternativeAround(part) === alternativeAround(last);
  }

  const [splitter, joiner] = [new Splitter({ ignoreEmbedded: true }), new Joiner()];
  const joined = buffer(joiner);
  splitter.end(source);
  for await (const part of splitter as AsyncIterable<SplitterChunk>) {
    if (part.type === 'node' && !part.multipart) {
      if (/^text\/(plain|html)$/.test(part.contentType || 'text/plain') && part.disposition !== 'attachment') {
        if (isBody(part)) body.push(part);
        else if (part.headers)
          part.headers.update(
            'Content-Disposition',
            part.headers.getFirst('content-disposition').replace(/^[^;]*/, 'attachment'),
          );
      }
      previous = part;
    }
    joiner.write(part);
  }
  joiner.end();
  return joined;
}

/** Turns every error of the parsers into a Refusal, so that a bad mail is skipped and cannot block the inbox. */
export async function parseMail(source: Buffer): Promise<Parsed> {
  try {
    const mail = await simpleParser(await withOneBody(source), {
      ignoreEmbedded: true,
      skipHtmlToText: true,
      skipTextToHtml: true,
      skipImageLinks: true,
      skipTextLinks: true,
    });
    const [plain, html] = [mail.text?.trim() ?? '', htmlToText(mail.html || '')];
    // Some clients run a table's cells together in the plain text.
    const hasTable = /<td\b/i.test(mail.html || '') && html.includes(' | ');
    return plain && !hasTable ? { mail, body: plain, alternative: html } : { mail, body: html, alternative: plain };
  } catch (cause) {
    throw new Refusal(messageOf(cause), { cause });
  }
}

export const isMail = ({ contentType }: Attachment): boolean => /^message\/(rfc822|global)$/.test(contentType);

export const subjectLine = ({ subject = '' }: ParsedMail): string => oneLine(subject, MAX_SUBJECT_CHARS);

/**
 * The subject of an attached mail, or undefined if it cannot be parsed. That failure is reported where the mail's text
 * is read.
 */
export const subjectOf = ({ content }: Attachment): Promise<string | undefined> =>
  parseMail(content).then(
    ({ mail }) => subjectLine(mail),
    () => undefined,
  );

/** An attached mail as a person sees it. Its source may be in any character set, and is often base64. */
export async function describeAttachedMail({ content }: Attachment): Promise<string> {
  const { mail, body } = await parseMail(content);
  const fields = {
    From: mail.from?.text,
    To: [mail.to ?? []].flat()[0]?.text,
    Date: mail.date?.toUTCString(),
    Subject: mail.subject,
    'Files, not read': mail.attachments.map(({ filename = 'attachment' }) => filename).join(', '),
  };
  const lines = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return ["[An attached mail, and not the sender's own words]", ...lines, '', body].join('\n');
}
