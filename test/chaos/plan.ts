/** Divides a run into waves. Each starts some stories, and has its faults strike while they are under way. */
import { seeded } from './random.js';
import type { Story } from './workload.js';

/** Moments that can be seen from outside, and at which a crash is at its most awkward. */
const ANY = [
  'acknowledged',
  'model asked',
  'model answered',
  'ticket ordered',
  'command started',
  'result reported',
  'slack slow',
  'slack posted',
] as const;
export type Cue = (typeof ANY)[number] | 'watchdog asked';

const CUES = {
  api: ['acknowledged', 'command started', 'acknowledged', 'result reported'],
  worker: ['model asked', 'slack slow', 'slack posted', 'model answered'],
  daemon: ['command started', 'ticket ordered', 'result reported'],
  temporal: ANY,
  database: ANY,
  watchdog: ['watchdog asked', 'watchdog asked', 'slack posted'],
} satisfies Record<string, readonly Cue[]>;

export type Part = keyof typeof CUES;
export const PARTS = Object.keys(CUES) as Part[];

const MODEL_FAULTS = ['model error', 'model stall', 'model stream cut'] as const;
export type ModelFault = (typeof MODEL_FAULTS)[number];

/** Slack takes a post long after it was sent, or takes it and its answer never arrives. */
export type SlackFault = 'slack slow' | 'slack answer lost';

/** More errors in a row than are retried on the spot. */
const OUTAGE = 6;

export interface Kill {
  part: Part;
  cue: Cue;
  /** Cues count from this long after the wave has begun. */
  leadMs: number;
  delayMs: number;
  /** Which of them, where two run. */
  which: number[];
}

export interface Wave {
  stories: { story: Story; delayMs: number }[];
  kill: Kill;
  /** For the next requests to the model. */
  modelFaults: ModelFault[];
  /** For the next posts. */
  slackFaults: SlackFault[];
  /**
   * At once, so that kills overlap; once the system is ready; or once everyone has their replies. Without the last,
   * work that one kill left stuck could be set going by the restart after the next, and nobody would know.
   */
  begins: 'at once' | 'when ready' | 'when calm';
}

export function planWaves(seed: number, stories: Story[], kills: number, parts: Part[]): Wave[] {
  const random = seeded(seed, 'faults');
  const modelFaults = random.deal(MODEL_FAULTS, kills);
  const cues = new Map(parts.map((part) => [part, random.deal<Cue>(CUES[part], kills)]));
  return random.deal(parts, kills).map((part, n) => {
    const cue = cues.get(part)!.pop()!;
    const modelFault = modelFaults[n]!;
    return {
      // The stories with Tickets come first, so each wave gets its share of them.
      stories: stories
        .filter((_, index) => index % kills === n)
        .map((story) => ({ story, delayMs: random.between(0, 3000) })),
      kill: {
        part,
        cue,
        leadMs: cue === 'slack slow' ? 0 : random.between(200, 1500),
        // It takes the daemon a moment to hear of what the model has said.
        delayMs: part === 'daemon' ? random.between(0, 400) : random.pick([0, 0, 10, 40, 150]),
        which: random.pick([[0], [1], [0, 1]]),
      },
      modelFaults: Array<ModelFault>(modelFault === 'model error' && random.chance(0.3) ? OUTAGE : 1).fill(modelFault),
      slackFaults: [...(cue === 'slack slow' ? [cue] : []), ...(n % 3 === 0 ? ['slack answer lost' as const] : [])],
      begins: random.pick(['at once', 'when ready', 'when ready', 'when calm'] as const),
    };
  });
}
