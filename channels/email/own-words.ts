/** What a member says in a mail, its subject included, apart from what others said. */
import { oneLine } from '../../domain/text.js';
import { MAX_FILES } from '../../domain/messages/triggers.js';
import { isMail, type Parsed, subjectLine, subjectOf } from './body.js';
import { divide, type Divided } from './quotes.js';
import { withoutSignature } from './signature.js';

/** "Re:", "AW:", "回复：" and their like in any language, and Thunderbird's "[Fwd: …]". */
const PREFIX = /^\[?[\p{L}\p{M}.]{1,14}(\[\d+\])? ?[:：]/u;
const FORWARD_PREFIX =
  /^\[?(fwd?|wg|tr|rv|enc|doorst|vb|vl|pd|i|İlt|továbbítás|пересл|πρθ|הועבר|转发|轉發|轉寄|転送|전달) ?[:：]|\(fwd\)$/iu;
/** Mail servers and lists put the likes of "[EXTERNAL]" before the prefix. */
const withoutTags = (subject: string) => subject.replace(/^([[【][^\]】:：]{1,40}[\]】]:? ?)+/, '');

const UNDIVIDED =
  "[This mail is a forward with no sign of where the sender's own words end, so all its text counts as quoted. If they want something done, ask them to say it in a reply.]";

export interface OwnWords extends Pick<Divided, 'words' | 'quoted'> {
  /**
   * The sender's words without the signature, in which a bare command is looked for. `words` keeps the signature,
   * because what looks like one may be an instruction.
   */
  bare: string;
}

/** `subject` is empty if the Thread has had it already. */
export async function ownWords({ mail, body, alternative }: Parsed, subject: string, name: string): Promise<OwnWords> {
  const { words, quoted, inDoubt } = divide(body, alternative);
  const hasMail = mail.attachments.some((file) => isMail(file) || /\.msg$/i.test(file.filename ?? ''));
  const isForward = FORWARD_PREFIX.test(withoutTags(subjectLine(mail))) || mail.headers.has('x-forwarded-message-id');
  const join = (...parts: string[]) => parts.filter(Boolean).join('\n\n');
  const asField = subject && `Subject: ${subject}`;
  if (isForward && words && !quoted && !hasMail) return { words: UNDIVIDED, quoted: join(asField, body), bare: '' };

  const attached = await Promise.all(mail.attachments.filter(isMail).slice(0, MAX_FILES).map(subjectOf));
  // A reply or a forward takes its subject from the earlier mail, whose sender chose it.
  const isTaken =
    isForward ||
    attached.includes(subject) ||
    (PREFIX.test(withoutTags(subject)) && Boolean(quoted || hasMail || mail.inReplyTo || mail.references)) ||
    [': ', '：'].some((colon) => oneLine(quoted, quoted.length).includes(colon + subject));
  return {
    words: join(isTaken ? '' : subject, words),
    quoted: join(isTaken ? asField : '', quoted),
    // If a line may be the sender's or quoted, no command is read: that line could be a condition, such as "but change
    // the date".
    bare: inDoubt ? '' : withoutSignature(words, [name, mail.from?.value[0]?.name ?? '']),
  };
}
