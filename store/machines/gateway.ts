import { json, type Session } from '../sql.js';

export function gatewayTable({ sql }: Session) {
  return {
    async get<T>(name: 'identity' | 'address'): Promise<T | undefined> {
      return (await sql<{ value: T }>`SELECT value FROM gateway WHERE name = ${name}`)[0]?.value;
    },

    async set(name: 'identity' | 'address', value: object): Promise<void> {
      await sql`INSERT INTO gateway VALUES (${name}, ${json(value)}) ON CONFLICT (name) DO UPDATE SET value = excluded.value`;
    },
  };
}
