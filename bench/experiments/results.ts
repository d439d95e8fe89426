/** What a run leaves behind: observations only, from which figures.ts works out the rest. Times are epoch milliseconds. */
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';

export const SCRIPTED = 'scripted';
export const ARMS = ['full', 'no-passthrough', 'one-slot'] as const;
export type Arm = (typeof ARMS)[number];

export interface Tokens {
  /** With the cached ones. */
  input: number;
  cached: number;
  output: number;
}

export interface Call {
  /** "router", or a Ticket's id. */
  speaker: string;
  /** Those on which the Router was to decide. */
  triggers: { id: string; kind: string; ticket?: string; status?: string }[];
  start: number;
  end: number;
  ok: boolean;
  tokens?: Tokens;
}

export interface Sent {
  trigger: string;
  sent: number;
  /** When the agent spoke in its Thread. */
  said: number[];
}

export interface Work extends Sent {
  name: string;
  workMs: number;
  toBeStopped: boolean;
  ticket?: string;
  status?: string;
  /** Of its command. */
  began?: number;
  ended?: number;
}

export interface Observed {
  /** "scripted", or a real model's name. */
  model: string;
  began: number;
  calls: Call[];
  /** Refused messages, and the warnings and errors in the instance's logs. */
  problems: string[];
}

export interface AblationRun extends Observed {
  name: Arm;
  seed: number;
  scale: number;
  messages: number;
  work: Work[];
}

export interface RateRun extends Observed {
  name: 'batching' | 'flood';
  rate: number;
  minutes: number;
  /** How long each message took to be acknowledged. */
  intakeMs: number[];
  /** Those that had come before the Router when measuring ended. */
  requests: Sent[];
  requestsSent: number;
  /** Triggers without a decision as the last one was sent. */
  backlog: number;
  /** Triggers that never got a decision. Known only of a script, which can be hurried through the backlog. */
  lost?: number;
}

export type Run = AblationRun | RateRun;

export const titleOf = (run: Run) => `${run.name}-${'seed' in run ? run.seed : run.rate}`;

const ENDING = '.json.gz';

export function store(folder: string, run: Run): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${titleOf(run)}${ENDING}`), gzipSync(JSON.stringify(run)));
}

export function stored(folder: string): Run[] {
  mkdirSync(folder, { recursive: true });
  return readdirSync(folder)
    .filter((name) => name.endsWith(ENDING))
    .map((name) => JSON.parse(gunzipSync(readFileSync(join(folder, name))).toString()) as Run);
}

/** Checked before running, so that an hour's results neither replace nor mix with others that do not compare. */
export function requireAlike(runs: Run[], model: string, scale?: number): void {
  const other = runs.find((run) => run.model !== model || ('scale' in run && run.scale !== (scale ?? run.scale)));
  if (other)
    throw new Error(`${titleOf(other)} is stored of another model or scale. Name a new folder with --results.`);
}

export function grouped(all: Run[]) {
  const ablations = all.filter((run) => 'seed' in run);
  if (all.length === 0)
    throw new Error('No runs are stored. Run without --report, or name their folder with --results.');
  const { model } = all[0]!;
  const atRates = (name: RateRun['name']) =>
    all.filter((run): run is RateRun => run.name === name).sort((a, b) => a.rate - b.rate);
  const arms = ARMS.map((name) => ({ name, runs: ablations.filter((run) => run.name === name) }));
  return {
    all,
    label: model === SCRIPTED ? 'scripted model, 2.5 s a call: not a real one' : `model: ${model}`,
    scale: ablations[0]?.scale,
    arms: arms.filter(({ runs }) => runs.length > 0),
    batching: atRates('batching'),
    flood: atRates('flood'),
  };
}

export type Grouped = ReturnType<typeof grouped>;
