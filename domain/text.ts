/** PostgreSQL refuses NUL, and model providers refuse half a surrogate pair. */
export function wellFormed(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

/** The start of the text, never ending inside a surrogate pair. */
export function head(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : text.slice(0, maxChars).replace(/[\uD800-\uDBFF]$/, '');
}

/** Cuts the text to at most `maxChars`, with an ellipsis where something was cut. */
export function excerpt(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${head(text, maxChars - 1)}…`;
}

export function oneLine(text: string, maxChars: number): string {
  return excerpt(text.trim().replace(/\s+/g, ' '), maxChars);
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Spells out invisible characters, so that nothing in the text can hide, move or reverse what a person reads. */
export const visible = (text: string) =>
  text.replace(
    /[^\S \n]|[^\P{C}\n]|\p{Default_Ignorable_Code_Point}/gu,
    (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`,
  );

/** Makes a Markdown code block whose fence is longer than any run of backticks in its lines. */
export function fenced(lines: string[], language = ''): string {
  const fence = '`'.repeat(Math.max(2, ...(lines.join().match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return [fence + language, ...lines, fence].join('\n');
}
