import { stripVTControlCharacters } from 'node:util';

/** Text from models and commands must not be able to drive the terminal. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Later lines are indented, so that no text can pass for a message of its own. */
export function said(label: string, text: string): string {
  return `${inert(label)}: ${inert(text).trim().replaceAll('\n', '\n    ')}`;
}
