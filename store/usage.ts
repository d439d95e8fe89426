import { only, type Session } from './sql.js';

export interface Tokens {
  /** Includes the cached ones. */
  input: number;
  cached: number;
  output: number;
}

export interface Usage extends Tokens {
  model: string;
  estimated: boolean;
  durationMs: number;
}

export function usageTable({ sql }: Session) {
  return {
    async record(conversation: string, { model, input, cached, output, estimated, durationMs }: Usage): Promise<void> {
      await sql`INSERT INTO usage VALUES (${conversation}, ${model}, ${input}, ${cached}, ${output}, ${estimated}, ${durationMs})`;
    },

    async total(conversation: string): Promise<Tokens & { calls: number }> {
      return only(
        await sql<Tokens & { calls: number }>`
          SELECT count(*) AS calls, coalesce(sum(input_tokens), 0) AS input, coalesce(sum(cached_tokens), 0) AS cached,
                 coalesce(sum(output_tokens), 0) AS output
          FROM usage WHERE conversation = ${conversation}`,
      );
    },
  };
}
