import { stripVTControlCharacters } from 'node:util';
import { hasCode } from '../../domain/errors.js';

/**
 * Removes escape sequences and control characters, because text from models and commands must not drive the terminal.
 */
export function stripControls(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Later lines are indented, so that no text can pass for a message of its own. */
export function said(label: string, text: string): string {
  return `${stripControls(label)}: ${stripControls(text).trim().replaceAll('\n', '\n    ')}`;
}

/** Named values, one under the other. Empty values are left out, and a value's later lines stay in its column. */
export function fields(values: Record<string, string | string[] | null | undefined | false>): string {
  const shown = Object.entries(values).flatMap(([name, value]) => {
    const text = stripControls([value || []].flat().join('\n')).trim();
    return text ? [{ name, text }] : [];
  });
  const width = Math.max(0, ...shown.map(({ name }) => name.length)) + 2;
  return shown
    .map(({ name, text }) => `  ${name.padEnd(width)}${text.replaceAll('\n', `\n  ${' '.repeat(width)}`)}`)
    .join('\n');
}

/** Exits quietly when the reader of standard output, such as `head`, closes the pipe. */
export function endWithReader(): void {
  process.stdout.on('error', (error) => {
    if (!hasCode(error, 'EPIPE')) throw error;
    process.exit();
  });
}
