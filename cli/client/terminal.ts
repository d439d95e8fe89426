import { stripVTControlCharacters } from 'node:util';
import { hasCode } from '../../domain/errors.js';

/** Text from models and commands must not be able to drive the terminal. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Later lines are indented, so that no text can pass for a message of its own. */
export function said(label: string, text: string): string {
  return `${inert(label)}: ${inert(text).trim().replaceAll('\n', '\n    ')}`;
}

/** Named values, one under the other. Those that are empty are left out, and later lines of one stay in its column. */
export function fields(values: Record<string, string | string[] | null | undefined | false>): string {
  const shown = Object.entries(values).flatMap(([name, value]) => {
    const text = inert([value || []].flat().join('\n')).trim();
    return text ? [{ name, text }] : [];
  });
  const width = Math.max(0, ...shown.map(({ name }) => name.length)) + 2;
  return shown
    .map(({ name, text }) => `  ${name.padEnd(width)}${text.replaceAll('\n', `\n  ${' '.repeat(width)}`)}`)
    .join('\n');
}

/** For long output, whose reader may be `head` and go away when it has had enough. */
export function endWithReader(): void {
  process.stdout.on('error', (error) => {
    if (!hasCode(error, 'EPIPE')) throw error;
    process.exit();
  });
}
