import { inert } from './terminal.js';

export interface OutputOptions {
  json?: boolean;
}

export function print<T>(items: T[], { json }: OutputOptions, ifNone: string, line: (item: T) => string): void {
  console.log(json ? JSON.stringify(items) : inert(items.map(line).join('\n')) || ifNone);
}

/** For a list that comes newest first. A person reads the newest just above their prompt; JSON keeps the API's order. */
export const printLog: typeof print = (items, options, ...rest) =>
  print(options.json ? items : items.toReversed(), options, ...rest);
