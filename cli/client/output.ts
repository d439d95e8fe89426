import { stripControls } from './terminal.js';

export interface OutputOptions {
  json?: boolean;
}

export function print<T>(items: T[], { json }: OutputOptions, ifNone: string, line: (item: T) => string): void {
  console.log(json ? JSON.stringify(items) : stripControls(items.map(line).join('\n')) || ifNone);
}

/**
 * Prints a list that comes newest first. As text it is reversed, so that the newest is just above the prompt. JSON
 * keeps the API's order.
 */
export const printLog: typeof print = (items, options, ...rest) =>
  print(options.json ? items : items.toReversed(), options, ...rest);
