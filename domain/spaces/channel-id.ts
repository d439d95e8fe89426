/** An entry of a space's `channels`, as people write it. One that matched nothing would leave its channel to the first space. */
import { z } from 'zod';
import { lenient, word } from '../settings/fields.js';

/** The forms in which Slack and Feishu hand out a channel: a link to it or to a message in it, and a mention. */
const FORMS = [
  /^<?https:\/\/[\w.-]+\.slack(?:-gov)?\.com\/(?:archives|messages|client\/\w+)\/([CG][A-Z\d]+)\b/,
  /^<#([CG][A-Z\d]+)[|>]/,
  /^https:\/\/applink\.[\w.]+\/.*[?&]openChatId=(oc_\w+)/,
];

const WHERE = `give its id, such as C0123ABCD or oc_…, or in Slack the link from "Copy link"`;

const idIn = (given: string): string => FORMS.map((form) => form.exec(given.trim())?.[1]).find(Boolean) ?? given;

export const isChatId = (id: string): boolean => /^([CG][A-Z\d]{2,}|oc_[\w-]+)$/.test(id);

export const channelId = lenient(
  [{ type: 'number' }],
  // YAML reads "- #legal" as an empty entry with a comment.
  (value) => (typeof value === 'string' ? idIn(value) : (value ?? '#')),
  word.pipe(
    z
      .string()
      .refine((id) => !/^[#＃]/.test(id), `a channel's name can change, and pass to another channel, so ${WHERE}`)
      .refine((id) => !/^<?https?:\/\//i.test(id), `this link does not hold a channel's id; ${WHERE}`),
  ),
);
