import { Refusal } from '../errors.js';

export interface Edit {
  old: string;
  new: string;
}

/**
 * Applies exact, unique, non-overlapping replacements, all or none. Models write "\n" whatever the file has, so line
 * ends match either way and new text takes those of the file. Nothing outside the matched spans changes.
 */
export function applyEdits(content: string, edits: Edit[]): string {
  const plain = content.replaceAll('\r\n', '\n');
  const lineEnd = /\r?\n/.exec(content)?.[0] ?? '\n';
  // The offsets in `plain` at which a "\r" was dropped. They translate offsets back to `content`.
  const returns = Array.from(content.matchAll(/\r\n/g), ({ index }, dropped) => index - dropped);
  const offsetInContent = (offset: number) => offset + returns.filter((at) => at < offset).length;

  const spans = edits
    .map((edit, index) => {
      const old = edit.old.replaceAll('\r\n', '\n');
      const start = plain.indexOf(old);
      const name = `Edit ${index + 1}`;
      if (start === -1)
        throw new Refusal(`${name}: its old text is not in the file. Read the file and copy the text exactly.`);
      if (plain.includes(old, start + 1)) {
        throw new Refusal(`${name}: its old text occurs more than once. Include more of the lines around it.`);
      }
      const text = edit.new.replace(/\r?\n/g, lineEnd);
      return { name, text, start: offsetInContent(start), end: offsetInContent(start + old.length) };
    })
    .sort((a, b) => a.start - b.start);

  let result = '';
  let copied = 0;
  for (const { name, text, start, end } of spans) {
    if (start < copied) throw new Refusal(`${name} overlaps another edit. Merge the two.`);
    result += content.slice(copied, start) + text;
    copied = end;
  }
  return result + content.slice(copied);
}
