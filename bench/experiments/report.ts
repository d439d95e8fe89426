/** The figures as Markdown tables, with a verdict on each target. */
import { armFigures, type Completion, mean, percentile, rateFigures } from './figures.js';
import { type Grouped, titleOf } from './results.js';

const TARGETS = { excess: 0.05, callsPerRound: 1.2, decisionMs: 3000, roundsWaited: 1 };
const MAX_PROBLEMS_SHOWN = 3;

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
const whole = (count: number) => Math.round(count).toLocaleString('en-US');
const thousands = (count: number) => `${whole(count / 1000)} k`;
const spread = (values: number[], show = seconds) =>
  `${show(percentile(values, 0.5))}, ${show(percentile(values, 0.95))}`;
const verdict = (target: string, met: boolean, measured: string) =>
  `- ${met ? 'Met' : 'MISSED'}: ${target} (${measured}).`;

/** One column for each subject. */
function table<T>(subjects: T[], rows: Record<string, (subject: T) => string | number>): string {
  const [head, ...body] = Object.entries(rows).map(
    ([name, cell]) => `| ${[name, ...subjects.map(cell)].join(' | ')} |`,
  );
  return [head, `|${' --- |'.repeat(subjects.length + 1)}`, ...body, ''].join('\n');
}

const p95 = (completions: Completion[], part: keyof Completion) =>
  percentile(
    completions.map((each) => each[part]),
    0.95,
  );
const excessAtP95 = (completions: Completion[]) => p95(completions, 'totalMs') / p95(completions, 'workMs') - 1;

function ablation({ arms, scale }: Grouped): string[] {
  const figures = arms.map(({ name, runs }) => ({ name, runs: runs.length, ...armFigures(runs) }));
  const full = figures.find(({ name }) => name === 'full');
  const counted =
    (part: Exclude<keyof ReturnType<typeof armFigures>, 'completions'>, show = whole) =>
    (arm: (typeof figures)[number]) => {
      const change = full && arm !== full ? Math.round((arm[part] / full[part] - 1) * 100) : undefined;
      return `${show(arm[part])}${change === undefined ? '' : ` (${change < 0 ? '' : '+'}${change}%)`}`;
    };
  const rows = table(figures, {
    [`At a scale of ${scale}`]: ({ name }) => name,
    Runs: ({ runs }) => runs,
    'Tasks completed; stopped': (arm) => `${arm.completions.length} of ${arm.wanted}; ${arm.stopped} of ${arm.stops}`,
    'The work alone, p50, p95': ({ completions }) => spread(completions.map(({ workMs }) => workMs)),
    'Completion, p50, p95': ({ completions }) => spread(completions.map(({ totalMs }) => totalMs)),
    "Completion's p95 over the work's": ({ completions }) => percent(excessAtP95(completions)),
    'A task over its own work, p50, p95': ({ completions }) =>
      spread(
        completions.map(({ totalMs, workMs }) => totalMs / workMs - 1),
        percent,
      ),
    'Mean excess': ({ completions }) => seconds(mean(completions.map(({ totalMs, workMs }) => totalMs - workMs))),
    'Of that, model time': ({ completions }) => seconds(mean(completions.map(({ modelMs }) => modelMs))),
    'Router calls a run': counted('routerCalls'),
    'Router decisions a run': counted('decisions'),
    'Of those, on requests and reports': counted('addressedDecisions'),
    'Worker calls a run': counted('workerCalls'),
    'Input tokens a run': counted('input', thousands),
    'Of those, cached': counted('cached', thousands),
    "Of those, the Router's": counted('routerInput', thousands),
    'Output tokens a run': counted('output', thousands),
  });
  if (!full) return [rows];
  const excess = excessAtP95(full.completions);
  const met = excess <= TARGETS.excess && full.completions.length === full.wanted;
  return [rows, verdict("every task completes, with p95 within 5% of the work's", met, percent(excess))];
}

function batching({ batching: runs }: Grouped): string[] {
  const figures = runs.map((run) => ({ ...run, ...rateFigures(run) }));
  const rows = table(figures, {
    'Requests a minute': ({ rate }) => whole(rate),
    'Minutes; requests': ({ minutes, requestsSent }) => `${minutes}; ${whole(requestsSent)}`,
    'Mean batch': ({ onRequests }) => onRequests.batch.toFixed(1),
    'Model calls a round': ({ onRequests }) => onRequests.callsPerRound.toFixed(2),
    'Latency of a model request': ({ onRequests }) => seconds(onRequests.callMs),
    'Model time per decision': ({ onRequests }) => `${(onRequests.decisionMs / 1000).toFixed(2)} s`,
    'Answered while measuring': ({ answerMs }) => answerMs.length,
    'Message to answer, p50, p95': ({ answerMs }) => spread(answerMs),
    'Waiting at the last message': ({ backlog }) => whole(backlog),
    'Never decided': ({ lost }) => lost ?? 'not known',
    'Acknowledged in, p95': ({ intakeMs }) => `${whole(percentile(intakeMs, 0.95))} ms`,
  });
  const most = Math.max(...figures.map(({ onRequests }) => onRequests.callsPerRound));
  const slowest = figures.filter(({ rate }) => rate === 1).map(({ onRequests }) => onRequests.decisionMs);
  return [
    rows,
    verdict('at most 1.2 model calls a round', most <= TARGETS.callsPerRound, most.toFixed(2)),
    ...slowest.map((ms) => verdict('at most 3 s a decision at 1 a minute', ms <= TARGETS.decisionMs, seconds(ms))),
  ];
}

function flood({ flood: runs }: Grouped): string[] {
  const figures = runs.map((run) => ({ ...run, ...rateFigures(run) }));
  const rows = table(figures, {
    'Candidates a minute': ({ rate }) => whole(rate),
    'Minutes; requests answered': (run) => `${run.minutes}; ${run.answerMs.length} of ${run.requestsSent}`,
    'Requests that waited 0, 1, more rounds': ({ roundsWaited }) =>
      [0, 1, 2].map((count) => roundsWaited.filter((each) => Math.min(each, 2) === count).length).join(', '),
    'Message to answer, p50, p95': ({ answerMs }) => spread(answerMs),
    'Mean batch of candidates': ({ onCandidates }) => onCandidates.batch.toFixed(1),
    'Waiting at the last message': ({ backlog }) => whole(backlog),
    'Never decided': ({ lost }) => lost ?? 'not known',
    'Acknowledged in, p95': ({ intakeMs }) => `${whole(percentile(intakeMs, 0.95))} ms`,
  });
  const most = Math.max(...figures.flatMap(({ roundsWaited }) => roundsWaited));
  const met = most <= TARGETS.roundsWaited && figures.every((run) => run.answerMs.length === run.requestsSent);
  return [rows, verdict('every request is answered, after at most one round before its own', met, `at most ${most}`)];
}

function problems({ all }: Grouped): string[] {
  return all.flatMap((run) => {
    const failed = run.calls.filter(({ ok }) => !ok).length;
    if (run.problems.length + failed === 0) return [];
    const shown = run.problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => `  - ${problem.slice(0, 300)}`);
    return [`- ${titleOf(run)}: ${failed} failed model calls, ${run.problems.length} other problems`, ...shown];
  });
}

export function describe(runs: Grouped): string {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [`## ${title} (${runs.label})`, '', ...lines, ''] : [];
  return [
    ...section('Ablation', runs.arms.length > 0 ? ablation(runs) : []),
    ...section('Batching', runs.batching.length > 0 ? batching(runs) : []),
    ...section('A flood of candidates', runs.flood.length > 0 ? flood(runs) : []),
    ...section('Problems', problems(runs)),
  ].join('\n');
}
