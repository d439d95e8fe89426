/** A mail's text, whatever form it came in. */
import EmailReplyParser from 'email-reply-parser';
import { convert } from 'html-to-text';
import { simpleParser, type ParsedMail } from 'mailparser';
import { messageOf, Refusal } from '../../domain/errors.js';
import { sameName } from '../../domain/people.js';
import { head } from '../../domain/text.js';

/** The quote finder's patterns are slow on long lines. */
const MAX_SEARCHED_CHARS = 20_000;
const MAX_HTML_CHARS = 1_000_000;
/** The mail parser would do this only for HTML that has no attachment beside it. */
const AS_TEXT = {
  wordwrap: false as const,
  limits: { maxDepth: 100 },
  selectors: [{ selector: 'img', format: 'skip' }],
};
const FORWARDED =
  /^\s*(-{2,}\s*(Forwarded message|Weitergeleitete Nachricht|转发的?邮件|原始邮件)|Begin forwarded message:|发件人[:：])/im;

/** Throws a Refusal whatever a parser makes of it, so that no mail can hold the cursor up. */
export async function parseMail(source: Buffer): Promise<{ mail: ParsedMail; body: string }> {
  try {
    const mail = await simpleParser(source, {
      skipHtmlToText: true,
      skipTextToHtml: true,
      skipImageLinks: true,
      skipTextLinks: true,
    });
    return { mail, body: mail.text?.trim() || convert(head(mail.html || '', MAX_HTML_CHARS), AS_TEXT).trim() };
  } catch (cause) {
    throw new Refusal(messageOf(cause), { cause });
  }
}

/**
 * What the sender wrote this time. What only looks like a signature may be an instruction, so only `bare` is without
 * it.
 */
export function ownWords(text: string, name = ''): { words: string; bare: string } {
  const mail = new EmailReplyParser().read(head(text, MAX_SEARCHED_CHARS).split(FORWARDED, 1)[0]!);
  const own = mail.getFragments().filter((fragment) => !fragment.isQuoted());
  const lines = mail.getVisibleText().trim().split('\n');
  return {
    words: own
      .map((fragment) => fragment.getContent().trim())
      .filter(Boolean)
      .join('\n'),
    bare: lines.filter((line) => !sameName(line.trim(), name)).join('\n'),
  };
}
