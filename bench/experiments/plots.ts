/** The plots, as SVG. Each names the model that it was measured with. */
import { type EChartsOption, init, type LineSeriesOption } from 'echarts';
import { armFigures, percentile, rateFigures } from './figures.js';
import type { Grouped } from './results.js';

const COLOURS = { full: '#0072b2', 'no-passthrough': '#e69f00', 'one-slot': '#cc79a7', ideal: '#555555' };
const AXIS_NAME = { nameLocation: 'middle', nameGap: 30 } as const;

interface Panel {
  title: string;
  x: { name: string; type: 'value' | 'log'; min?: number; max?: number };
  lines: LineSeriesOption[];
}

/** Panels side by side, under one title and over one legend. */
function draw(title: string, label: string, panels: Panel[]): string {
  const share = 100 / panels.length;
  const option: EChartsOption = {
    animation: false,
    backgroundColor: '#ffffff',
    textStyle: { fontFamily: 'sans-serif' },
    title: [
      { text: title, subtext: label, left: 12, top: 8, subtextStyle: { fontSize: 13, color: '#444444' } },
      ...panels.map((panel, index) => ({
        text: panel.title,
        left: `${index * share + 1.3}%`,
        top: 64,
        textStyle: { fontSize: 13 },
      })),
    ],
    legend: { bottom: 6, itemGap: 28 },
    grid: panels.map((_, index) => ({ left: `${index * share + 5}%`, width: `${share - 8}%`, top: 102, bottom: 80 })),
    xAxis: panels.map(({ x }, gridIndex) => ({ ...x, ...AXIS_NAME, gridIndex })),
    yAxis: panels.map((_, gridIndex) => ({ type: 'value', gridIndex })),
    series: panels.flatMap(({ lines }, index) =>
      lines.map((line) => ({ type: 'line' as const, xAxisIndex: index, yAxisIndex: index, ...line })),
    ),
  };
  const chart = init(null, null, { renderer: 'svg', ssr: true, width: 960, height: 400 });
  chart.setOption(option);
  const svg = chart.renderToSVGString();
  chart.dispose();
  return svg;
}

/** Rises by `step` at each of the values. */
function cumulative(name: string, color: string, values: number[], step: number, dashed = false): LineSeriesOption {
  const data = values.toSorted((a, b) => a - b).map((value, index) => [value, (index + 1) * step]);
  const lineStyle = { width: dashed ? 1.5 : 2, type: dashed ? 'dashed' : 'solid' } as const;
  return { name, color, data: [[data[0]?.[0] ?? 0, 0], ...data], step: 'end', symbol: 'none', lineStyle };
}

function ablation({ arms, scale, label }: Grouped): string {
  const figures = arms.map((arm) => ({ ...arm, ...armFigures(arm.runs) }));
  const { runs } = arms[0]!;
  const ideal = runs.flatMap(({ work, began }) =>
    work.filter(({ toBeStopped }) => !toBeStopped).map(({ sent, workMs }) => ({ arrival: sent - began, workMs })),
  );
  const minutes = (times: number[]) => times.map((ms) => ms / 60_000);
  const overTime = [
    cumulative('requests', '#aaaaaa', minutes(ideal.map(({ arrival }) => arrival)), 1 / runs.length),
    ...figures.map(({ name, completions, runs }) =>
      cumulative(name, COLOURS[name], minutes(completions.map(({ at }) => at)), 1 / runs.length),
    ),
    cumulative('ideal', COLOURS.ideal, minutes(ideal.map((each) => each.arrival + each.workMs)), 1 / runs.length, true),
  ];
  // Beside a queue for one slot, the other arms would be a single line.
  const excess = figures
    .filter(({ name }) => name !== 'one-slot')
    .map(({ name, completions }) => {
      const seconds = completions.map(({ totalMs, workMs }) => (totalMs - workMs) / 1000);
      return cumulative(name, COLOURS[name], seconds, 100 / completions.length);
    });
  return draw(`Ablation, with intervals and work scaled by ${scale}`, label, [
    { title: 'Tasks completed, mean of the runs', x: { name: 'minutes into the run', type: 'value' }, lines: overTime },
    {
      title: 'Per cent of tasks',
      x: { name: 'seconds beyond the work itself, at most', type: 'value' },
      lines: excess,
    },
  ]);
}

function batching({ batching: runs, label }: Grouped): string {
  const figures = runs.map((run) => ({ rate: run.rate, ...rateFigures(run) }));
  const line = (name: string, color: string, value: (each: (typeof figures)[number]) => number): LineSeriesOption => ({
    name,
    color,
    data: figures.map((each) => [each.rate, Number(value(each).toFixed(1))]),
    label: { show: true },
  });
  const x = { name: 'requests a minute', type: 'log', min: 0.1 } as const;
  const panel = (title: string, ...lines: LineSeriesOption[]) => ({ title, x, lines });
  return draw('Batching at the Router', label, [
    panel(
      'Triggers',
      line('mean batch', '#555555', ({ onRequests }) => onRequests.batch),
    ),
    panel(
      'Seconds of model time',
      line('per model request', '#0072b2', ({ onRequests }) => onRequests.callMs / 1000),
      {
        ...line('per decision', '#e69f00', ({ onRequests }) => onRequests.decisionMs / 1000),
        label: { show: true, position: 'right' },
      },
    ),
    panel(
      'Seconds, of those answered in time',
      line('message to answer, p50', '#009e73', ({ answerMs }) => percentile(answerMs, 0.5) / 1000),
    ),
  ]);
}

/** By file name. */
export function plots(runs: Grouped): Record<string, string> {
  return {
    ...(runs.arms.length > 0 && { 'ablation.svg': ablation(runs) }),
    ...(runs.batching.length > 0 && { 'batching.svg': batching(runs) }),
  };
}
