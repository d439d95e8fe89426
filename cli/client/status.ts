import { SYSTEM } from '../../domain/api/system.js';
import { amount } from '../../domain/models/budgets.js';
import { count, oneLine } from '../../domain/text.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { createClient, everyPage, Unreachable } from './api.js';
import type { OutputOptions } from './output.js';
import { describeChoice, openSpacesOf } from './spaces.js';
import { ifOwner, survey, whyNotReady } from './survey.js';
import { stripControls } from './terminal.js';

const TIMEOUT_MS = 10_000;

async function figures(env: Environment) {
  const client = createClient(env, env.SUPER_AGENT_SPACE);
  const [spaces, parts, open, approvals, hours] = await Promise.all([
    openSpacesOf(client),
    survey(client),
    everyPage((after) => client.tickets({ status: 'open', after })),
    client.approvals(),
    ifOwner(client.call(SYSTEM.listMeasures, { query: { hours: 24 } })),
  ]);
  const sum = (key: 'tokens' | 'cost') => hours?.items.reduce((total, hour) => total + hour[key], 0) ?? 0;
  return {
    ...(spaces.length > 0 && { spaces }),
    tickets: Object.fromEntries(
      OPEN_STATUSES.map((each) => [each, open.filter(({ status }) => status === each).length]),
    ),
    approvals: approvals.items.length,
    last24Hours: hours && { tokens: sum('tokens'), cost: sum('cost') },
    ...parts,
  };
}

function describe({
  spaces = [],
  tickets,
  approvals,
  last24Hours: used,
  machines,
  channels,
  incidents,
}: Figures): string[] {
  const choice = describeChoice(spaces);
  const withProblem = (text: string, problem: string | null) => (problem ? `${text}: ${oneLine(problem, 300)}` : text);
  const rows: Record<string, string[]> = {
    Space: choice ? [choice] : [],
    Tickets: [
      Object.entries(tickets)
        .map(([status, number]) => `${number} ${status}`)
        .join(', '),
    ],
    Approvals: approvals > 0 ? [`${approvals} waiting; see "super-agent approvals"`] : [],
    Machines: machines.map(({ name, state, problem }) => withProblem(`${name} (${state})`, problem)),
    Channels: channels.map(({ name, problem }) => withProblem(name, problem)),
    Incidents: incidents?.map(({ id, state, text }) => withProblem(`${id} (${state})`, text)) ?? [],
    '24 hours': used ? [`${count(used.tokens, 'token')}${used.cost > 0 ? `, costing ${amount(used.cost)}` : ''}`] : [],
  };
  return Object.entries(rows).flatMap(([title, lines]) =>
    lines.map((line, index) => `  ${(index === 0 ? title : '').padEnd(10)} ${line}`),
  );
}

type Figures = Awaited<ReturnType<typeof figures>>;

export async function status(env: Environment, { json }: OutputOptions): Promise<void> {
  const url = apiUrl(env);
  let running = false;
  let problem: string | undefined;
  let found: Figures | undefined;
  try {
    problem = await whyNotReady(env, TIMEOUT_MS);
    running = true;
    found = await figures(env);
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    problem ??= error.message;
  }

  if (problem) process.exitCode = 1;
  if (json) return console.log(JSON.stringify({ url, running, ready: !problem, problem: problem ?? null, ...found }));
  const heading = problem
    ? `Super-agent is running at ${url}, but is not ready. ${problem}`
    : `Super-agent is ready at ${url}.`;
  console.log(stripControls([running ? heading : problem, ...(found ? describe(found) : [])].join('\n')));
}
