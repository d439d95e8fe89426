import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { compact, money } from '../../components/format';
import { Loaded } from '../../components/states';
import { useRead } from '../../data/queries';
import type { Hour, List } from '../../data/types';

type Measure = Exclude<keyof Hour, 'hour'>;

const EVERY_MS = 30_000;
const seconds = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${compact(ms / 1000)} s`);
const FORMATS = { tokens: compact, cost: money, batchSize: compact, latencyMs: seconds };
const TICK = { fill: 'var(--muted)', fontSize: 11 };

function Chart({ title, note, hours, measure }: { title: string; note: string; hours: Hour[]; measure: Measure }) {
  const format = FORMATS[measure];
  const values = hours.flatMap((hour) => hour[measure] || []);
  const sum = values.reduce((total, value) => total + value, 0);
  const headline = measure === 'tokens' || measure === 'cost' ? sum : values.at(-1);
  // Left to itself, each chart picks as many as fit beside its own scale.
  const ticks = hours
    .map(({ hour }) => hour)
    .filter((hour) => new Date(hour).getHours() % (hours.length > 24 ? 24 : 6) === 0);
  const label = (hour: string, options: Intl.DateTimeFormatOptions) =>
    new Date(hour).toLocaleString(undefined, options);
  return (
    <figure className="card chart">
      <figcaption>
        <span className="muted small">{title}</span>
        {values.length > 0 && (
          <p>
            <strong>{format(headline ?? 0)}</strong> <span className="muted small">{note}</span>
          </p>
        )}
      </figcaption>
      {values.length === 0 ? (
        <p className="plot muted small">Nothing to show yet</p>
      ) : (
        <BarChart
          responsive
          className="plot"
          data={hours}
          margin={{ top: 18, right: 14 }}
          barCategoryGap="18%"
          title={`${title}, by the hour`}
        >
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis
            dataKey="hour"
            tick={TICK}
            axisLine={false}
            tickLine={false}
            ticks={ticks}
            interval={0}
            tickFormatter={(hour: string) =>
              label(hour, hours.length > 24 ? { weekday: 'short' } : { hour: 'numeric' })
            }
          />
          <YAxis tick={TICK} axisLine={false} tickLine={false} width="auto" tickCount={3} tickFormatter={format} />
          <Tooltip
            cursor={{ fill: 'var(--pressed)' }}
            isAnimationActive={false}
            content={({ label: hour, payload }) => (
              <span className="card tip small">
                <span className="muted">{label(String(hour), { weekday: 'short', hour: 'numeric' })}</span>{' '}
                {typeof payload[0]?.value === 'number' ? format(payload[0].value) : '–'}
              </span>
            )}
          />
          <Bar dataKey={measure} fill="var(--chart)" radius={[2, 2, 0, 0]} isAnimationActive={false} />
        </BarChart>
      )}
    </figure>
  );
}

export default function Charts({ hours }: { hours: number }) {
  const query = useRead<List<Hour>>(`/measures?hours=${hours}`, [], { everyMs: EVERY_MS, keep: true });
  return (
    <Loaded query={query}>
      {({ items }) => {
        const priced = items.some(({ cost }) => cost > 0);
        const tokens = compact(items.reduce((sum, hour) => sum + hour.tokens, 0));
        return (
          <div className="charts">
            <Chart
              title="Spending"
              note={priced ? `for ${tokens} tokens` : 'tokens'}
              hours={items}
              measure={priced ? 'cost' : 'tokens'}
            />
            <Chart title="Latency" note="to a decision, lately" hours={items} measure="latencyMs" />
            <Chart title="Batch size" note="Triggers a round, lately" hours={items} measure="batchSize" />
          </div>
        );
      }}
    </Loaded>
  );
}
