import { bucketOf, type Observation, type Sample } from '../../domain/operations/measures.js';
import { ROUTER } from '../../domain/messages/triggers.js';
import { json, type Session } from '../sql.js';

export interface Hour {
  hour: Date;
  tokens: number;
  cost: number;
  batchSize: number | null;
  latencyMs: number | null;
}

/** Each observation is written by the transaction that it measures, so a retry never counts it twice. */
export function measuresTable({ sql }: Session) {
  return {
    async observe(...observations: Observation[]): Promise<void> {
      if (observations.length === 0) return;
      const rows = observations.map((each) => ({
        name: each[0],
        labels: each[1],
        value: each[2],
        bucket: bucketOf(each),
      }));
      await sql`
        INSERT INTO measures
        SELECT date_trunc('hour', now(), 'UTC'), name, labels, bucket, count(*), sum(value)
        FROM json_to_recordset(${json(rows)}) AS given (name text, labels text[], bucket int, value float8)
        GROUP BY name, labels, bucket
        ON CONFLICT (hour, name, labels, bucket)
        DO UPDATE SET count = measures.count + excluded.count, sum = measures.sum + excluded.sum`;
    },

    /** The totals since the database was made. */
    totals(): Promise<Sample[]> {
      return sql<Sample>`
        SELECT name, labels, bucket, sum(count)::bigint AS count, sum(sum) AS sum FROM measures GROUP BY name, labels, bucket`;
    },

    /** A queue that is empty shows as zero, so that its series does not come and go. */
    gauges(): Promise<Sample[]> {
      return sql<Sample>`
        SELECT name, labels, 0 AS bucket, 0 AS count, sum::float8 FROM (
          SELECT 'deliveries_pending', ARRAY[lane], count(recipient)::float8
            FROM unnest('{router,candidates,watchdog,ticket}'::text[]) lane
            LEFT JOIN deliveries ON recipient = lane OR lane = 'ticket' AND strpos(recipient, '_') > 0 GROUP BY lane
          UNION ALL SELECT 'tickets_open', ARRAY[wanted], count(id) FROM unnest('{queued,working,waiting}'::text[]) wanted
            LEFT JOIN tickets ON status = wanted AND parent IS NULL GROUP BY wanted
          UNION ALL SELECT 'machines', ARRAY[wanted], count(name) FROM unnest('{online,offline}'::text[]) wanted
            LEFT JOIN machines ON state = wanted GROUP BY wanted
          UNION ALL SELECT 'incidents_open', ARRAY[wanted], count(id) FROM unnest('{repairing,escalated}'::text[]) wanted
            LEFT JOIN incidents ON state = wanted GROUP BY wanted
          UNION ALL SELECT 'arrivals_pending', '{}', count(*) FROM arrivals
          UNION ALL SELECT 'outbox_pending', '{}', count(*) FROM outbox WHERE state = 'pending'
          UNION ALL SELECT 'jobs_running', '{}', count(*) FROM calls WHERE NOT settled AND starts_with(id, 'job_')
          UNION ALL SELECT 'patrol_timestamp_seconds', '{}', extract(epoch FROM at) FROM patrols
        ) AS gauge (name, labels, sum)`;
    },

    /** The last hours, oldest first. Tokens are counted as budgets count them; batches and latency are the Router's. */
    byHour(hours: number): Promise<Hour[]> {
      return sql<Hour>`
        SELECT h AS hour, spent.*, routed.*
        FROM generate_series(date_trunc('hour', now(), 'UTC') - (${hours} - 1) * interval '1 hour', now(), '1 hour') h,
          LATERAL (SELECT coalesce(sum(counted_tokens), 0) AS tokens, coalesce(sum(cost), 0) AS cost
            FROM usage WHERE at >= h AND at < h + interval '1 hour') spent,
          LATERAL (SELECT
              sum(sum) FILTER (WHERE name = 'batch_size') / sum(count) FILTER (WHERE name = 'batch_size') AS "batchSize",
              1000 * sum(sum) FILTER (WHERE name = 'trigger_seconds') / sum(count) FILTER (WHERE name = 'trigger_seconds') AS "latencyMs"
            FROM measures WHERE hour = h AND labels = ARRAY[${ROUTER}::text]) routed
        ORDER BY h`;
    },
  };
}
