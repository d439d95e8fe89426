/**
 * Whether two short texts ask for the same thing, in English or Chinese. Different work in one project shares most of its
 * words, as in "fix the login page" and "fix the signup page", so one word in the place of another counts as a difference.
 */

/** The words of a text that say what is asked for. Each Chinese character is one, since nothing marks where a word ends. */
export type Gist = Set<string>;

const POLITE =
  /^(an?|the|please|pls|kindly|can|could|would|will|you|we|us|our|i|me|hi|hey|hello|thanks?|thank|to|of|for|in|on|at|with|and|that|which|it|its|is|are|be|been|has|have|do|does|just|also|now|asap|need|want|like|help|someone|up)$/;
const POLITE_ZH =
  /请问|请(?!求)|麻烦|帮忙|帮我们?|能不能|可以|谢谢|你好|我们|一下|一个|现在|尽快|[你您把给的了吗吧呢啊在和里是]/g;

const SYNONYMS: [RegExp, string][] = [
  [/\b(?:repair|mend)\b|修复|修好|解决|修(?![改订])/g, 'fix'],
  [/\b(?:fail(?:s|ed|ing|ure)?|broken|bugs?|errors?|problems?)\b|报错|出错|错误|失败|问题|坏/g, 'fault'],
  [/\b(?:bump|upgrade)\b|升级|更新/g, 'update'],
  [/添加|增加|加上|新增/g, 'add'],
  [/\bdelete\b|删除|删掉|去掉|移除/g, 'remove'],
  [/页面/g, 'page'],
];

/** One text may have these words where the other has none, however short they are. */
const INCIDENTAL = new Set(['fault', 'page', 'repo', 'repository', 'project'].map(stem));

/** The share of the longer text's words that the shorter must have. */
const LEAST_COVERED = 0.8;

const TOKEN = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}]|(?<=\d)\.(?=\d))+/gu;
const HAN = /\p{sc=Han}/u;

function stem(word: string): string {
  if (!/^[a-z]{4,}$/.test(word)) return word;
  return word
    .replace(/(?<=.{3})(?:ing|ed|es|(?<!s)s|e)$/, '')
    .replace(/(?<=..)([bgmnprt])\1$/, '$1')
    .replace(/i$/, 'y');
}

export function gistOf(text: string): Gist {
  const plain = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/(?<!\S)@\S+?(?=\s|\p{sc=Han})|['’](?:s|d|ll|ve)\b/gu, ' ')
    .replace(POLITE_ZH, ' ');
  const unified = SYNONYMS.reduce((so, [pattern, word]) => so.replace(pattern, ` ${word} `), plain);
  return new Set((unified.match(TOKEN) ?? []).filter((word) => !POLITE.test(word)).map(stem));
}

/** About how many words these are. A Chinese word mostly has two characters. */
export const sizeOf = (words: Iterable<string>): number =>
  [...words].reduce((size, word) => size + (HAN.test(word) ? 0.5 : 1), 0);

const missingFrom = (gist: Gist, other: Gist) => [...other].filter((word) => !gist.has(word));

/** A number or a letter tells one of a series from the next, as in "task 7" or "plan B". */
const isLabel = (word: string) => /\d|^[a-z]$/.test(word);

function covers(longer: Gist, shorter: Gist): boolean {
  if (shorter.size === 0 || missingFrom(longer, shorter).length > 0) return false;
  const added = missingFrom(shorter, longer).filter((word) => !INCIDENTAL.has(word));
  return !added.some(isLabel) && sizeOf(shorter) / (sizeOf(shorter) + sizeOf(added)) >= LEAST_COVERED;
}

export const isAlike = (one: Gist, other: Gist): boolean => covers(one, other) || covers(other, one);

export const differInLabels = (one: Gist, other: Gist): boolean =>
  missingFrom(one, other).some(isLabel) && missingFrom(other, one).some(isLabel);

/** Whether more than half of all their words are in both. */
export function sharesMost(one: Gist, other: Gist): boolean {
  const all = new Set([...one, ...other]);
  return sizeOf([...one].filter((word) => other.has(word))) > sizeOf(all) / 2;
}
