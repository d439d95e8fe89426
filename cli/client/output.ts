import { inert } from './terminal.js';

export interface OutputOptions {
  json?: boolean;
}

export function print<T>(items: T[], { json }: OutputOptions, ifNone: string, line: (item: T) => string): void {
  console.log(json ? JSON.stringify(items) : inert(items.map(line).join('\n')) || ifNone);
}
