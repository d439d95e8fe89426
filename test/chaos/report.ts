import { PROPERTIES } from './check.js';
import type { Options, Outcome } from './run.js';

const MAX_SHOWN = 10;

const seconds = (ms = 0) => `${Math.round(ms / 1000)} s`;
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
const row = (name: string, value: string | number) => `  ${name.padEnd(38)}${value}`;
const tally = (names: string[]) =>
  [...new Set(names)].map((name) => `${names.filter((each) => each === name).length} ${name}`).join(', ') || 'none';

export function describeRun({ seed, topology }: Options, outcome: Outcome): string {
  const { evidence, violations, landed, storiesMs } = outcome;
  const { traces } = evidence;
  const sorted = storiesMs.toSorted((a, b) => a - b);
  return [
    `\nSeed ${seed}, ${topology}, with a scripted model: ${seconds(outcome.tookMs)}`,
    row('Triggers', tally(evidence.triggers.map(({ space }) => `in ${space}`))),
    row('Tickets', tally(evidence.tickets.map(({ space }) => `in ${space}`))),
    row('Stories in private', traces.filter(({ story }) => story.direct).length),
    row('Commands started', sum(traces.flatMap(({ commands }) => commands.map(({ starts }) => starts)))),
    row('Replies', sum(traces.map(({ heard }) => heard.length))),
    row('Posts that Slack received', evidence.slackPosts.length),
    row('Requests to the model', outcome.modelRequests),
    row('Reviews by the Watchdog', outcome.reviews),
    row('Incidents', tally(evidence.incidents.map(({ kind }) => kind))),
    row('Repairs', tally(evidence.incidents.flatMap(({ repairs }) => repairs.map(({ rung }) => rung)))),
    row('A story took', `${seconds(sorted[sorted.length >> 1])} (p50), ${seconds(sorted.at(-1))} at most`),
    ...(outcome.stuck ? ['  It was cut short, because nothing got any further.'] : []),
    ...outcome.surprises.map((surprise) => `  Unexpected: ${surprise}`).slice(0, MAX_SHOWN),
    `\nFaults that landed: ${sum(Object.values(landed))}`,
    ...Object.keys(landed)
      .sort()
      .map((fault) => row(fault, landed[fault]!)),
    '\nVerdict',
    ...Object.entries(PROPERTIES).flatMap(([key, claim]) => {
      const found = violations.filter(({ property }) => property === key);
      return [
        row(claim, found.length === 0 ? 'holds' : `VIOLATED (${found.length})`),
        ...found.slice(0, MAX_SHOWN).map(({ text }) => `    ${text}`),
      ];
    }),
    '',
  ].join('\n');
}
