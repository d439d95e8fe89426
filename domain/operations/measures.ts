/** What is counted and timed, and how Prometheus reads it. */

interface Measure {
  help: string;
  labels: string[];
  /** A histogram's upper bounds. Stored rows name a bucket by its place here, so they must not change. */
  bounds?: number[];
}

const SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800];

const MEASURES = {
  triggers_total: { help: 'Triggers taken in from channels.', labels: ['channel', 'kind'] },
  trigger_seconds: {
    help: "From a Trigger's delivery to the stored response of the model that read it.",
    labels: ['recipient'],
    bounds: SECONDS,
  },
  outbox_seconds: { help: 'From writing a message to having sent it.', labels: ['channel'], bounds: SECONDS },
  batch_size: { help: 'Triggers decided on in one round.', labels: ['lane'], bounds: [1, 2, 3, 5, 10, 20] },
  ticket_seconds: {
    help: "From a Ticket's start to its end.",
    labels: ['status'],
    bounds: [10, 30, 60, 300, 900, 3600, 14_400, 86_400],
  },
  model_call_seconds: { help: 'Model calls that were answered.', labels: ['role'], bounds: SECONDS },
  model_errors_total: { help: 'Model calls that failed.', labels: ['role', 'fault'] },
  tokens_total: { help: 'Tokens. Those of the type input include the cached ones.', labels: ['role', 'type'] },
  cost_total: { help: 'What model calls have cost, where their prices are known.', labels: ['role'] },
  incidents_total: { help: 'Incidents opened.', labels: ['kind'] },
  repairs_total: { help: 'Repairs tried by the Watchdog.', labels: ['rung'] },
} satisfies Record<string, Measure>;
export type MeasureName = keyof typeof MEASURES;

const GAUGES = {
  deliveries_pending: { help: 'Triggers that wait to be read.', labels: ['recipient'] },
  arrivals_pending: { help: 'Events that channels have yet to make into Triggers.', labels: [] },
  outbox_pending: { help: 'Messages that wait to be sent.', labels: [] },
  tickets_open: { help: 'Open Tickets.', labels: ['status'] },
  jobs_running: { help: 'Jobs that have not ended.', labels: [] },
  machines: { help: 'Machines.', labels: ['state'] },
  incidents_open: { help: 'Incidents that are not over.', labels: ['state'] },
  patrol_timestamp_seconds: { help: "When the Watchdog's newest whole patrol began.", labels: [] },
} satisfies Record<string, Measure>;

const OF_SPACES = {
  space_readable: { help: "1 if the space's figures could be read, and 0 if they are missing.", labels: [] },
} satisfies Record<string, Measure>;

export type Observation = [name: MeasureName, labels: string[], value: number];

export function bucketOf([name, , value]: Observation): number {
  const { bounds = [] }: Measure = MEASURES[name];
  return bounds.filter((bound) => bound < value).length;
}

export interface Sample {
  name: string;
  labels: string[];
  bucket: number;
  count: number;
  sum: number;
  /** The name of its space, if settings list spaces. */
  space?: string;
}

/** Prometheus knows only these three escapes. */
const quoted = (text: string) => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
const seriesOf = ({ space = '', labels }: Sample) => `${space}\n${labels.join()}`;

function line(name: string, pairs: [string, unknown][], value: number): string {
  const labels = pairs.map(([label, text]) => `${label}=${quoted(String(text))}`).join(',');
  return `super_agent_${name}${labels && `{${labels}}`} ${value}`;
}

function seriesLines(name: string, { labels, bounds }: Measure, samples: Sample[]): string[] {
  const { space, labels: values } = samples[0]!;
  const pairs = labels.map((label, index): [string, unknown] => [label, values[index]]);
  if (space !== undefined) pairs.unshift(['space', space]);
  const total = (field: 'count' | 'sum', upTo = Infinity) =>
    samples.reduce((sum, sample) => sum + (sample.bucket <= upTo ? sample[field] : 0), 0);
  if (!bounds) return [line(name, pairs, total('sum'))];
  return [
    ...[...bounds, '+Inf'].map((le, bucket) => line(`${name}_bucket`, [...pairs, ['le', le]], total('count', bucket))),
    line(`${name}_sum`, pairs, total('sum')),
    line(`${name}_count`, pairs, total('count')),
  ];
}

/** Writes Prometheus's text format. Its client libraries count in memory, and cannot be handed stored buckets. */
export function exposition(samples: Sample[]): string {
  const gauges = { ...GAUGES, ...(samples.some(({ space }) => space !== undefined) && OF_SPACES) };
  const lines = Object.entries<Measure>({ ...MEASURES, ...gauges }).flatMap(([name, measure]) => {
    const own = samples.filter((sample) => sample.name === name);
    const series = [...new Set(own.map(seriesOf))].sort();
    return [
      `# HELP super_agent_${name} ${measure.help}`,
      `# TYPE super_agent_${name} ${name in gauges ? 'gauge' : measure.bounds ? 'histogram' : 'counter'}`,
      ...series.flatMap((key) =>
        seriesLines(
          name,
          measure,
          own.filter((sample) => seriesOf(sample) === key),
        ),
      ),
    ];
  });
  return `${lines.join('\n')}\n`;
}
