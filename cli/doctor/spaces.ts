/** The checks of what each space of a running instance has: its machines, sources, incidents, peers and patrols. */
import { SETTINGS } from '../../domain/api/settings.js';
import { WATCHDOG_API } from '../../domain/api/watchdog.js';
import { sameName } from '../../domain/people/people.js';
import { parseStoredSettings } from '../../domain/settings/stored.js';
import { unmatchedSetUps } from '../../domain/settings/unmatched-set-ups.js';
import { settingsOf } from '../../domain/spaces/spaces.js';
import type { Environment } from '../../runtime/environment.js';
import { type Client, createClient } from '../client/api.js';
import { clientFor, openSpacesOf } from '../client/spaces.js';
import { ifOwner, survey } from '../client/survey.js';
import { problemsOf } from './check.js';
import { checkPeers } from './peers.js';

const MISSED_PATROLS = 3;

interface Subject {
  env: Environment;
  client: Client;
  /** The space's name, if settings list spaces. */
  space?: string;
  /** How a command that is given as a remedy begins. */
  command: string;
}

async function checkParts({ client, command }: Subject): Promise<string[]> {
  const { machines, channels, incidents } = await survey(client);
  return [
    ...machines.flatMap(({ name, state, problem }) => {
      if (state === 'offline')
        return `The machine "${name}" is offline; start its daemon, or run: ${command} machine revoke ${name}`;
      return problem && state === 'online' ? `On the machine "${name}", ${problem}.` : [];
    }),
    ...channels.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
    ...(incidents ?? [])
      .filter(({ state, acknowledgedBy }) => state === 'escalated' && !acknowledgedBy)
      .map(({ id, text }) => `${text} For more, run: ${command} watchdog ask "what about ${id}?"`),
  ];
}

async function checkSettings({ env, client, space }: Subject): Promise<string[]> {
  const [settings, machines] = await Promise.all([ifOwner(client.call(SETTINGS.getSettings)), client.machines()]);
  if (!settings) return [];
  const whole = parseStoredSettings(settings.yaml);
  const index = whole.spaces.findIndex(({ name }) => space !== undefined && sameName(name, space));
  const { workspaces, peers } = space === undefined ? whole : settingsOf(whole, whole.spaces[index], index === 0);
  return [...unmatchedSetUps(workspaces, machines.items), ...(await checkPeers(env, peers))];
}

async function checkWatchdog({ client }: Subject): Promise<string[]> {
  const state = await ifOwner(client.call(WATCHDOG_API.getWatchdog));
  return state?.patrolledAt &&
    state.everyMs &&
    Date.now() - Date.parse(state.patrolledAt) > MISSED_PATROLS * state.everyMs
    ? [`The Watchdog has not patrolled since ${state.patrolledAt}; start "super-agent watchdog", or see its log.`]
    : [];
}

const forShell = (name: string) => (/^[\w.-]+$/.test(name) ? name : `'${name.replaceAll("'", `'\\''`)}'`);

async function spacesToCheck(env: Environment): Promise<string[]> {
  const all = await openSpacesOf(await clientFor(env));
  return all.filter(({ closed, current }) => (env.SUPER_AGENT_SPACE ? current : !closed)).map(({ name }) => name);
}

/** Checks every open space of the caller's, or the one that was named. `inTime` gives up on a check that takes too long. */
export async function checkSpaces(
  env: Environment,
  inTime: (check: Promise<string[]>) => Promise<string[]>,
): Promise<string[]> {
  const check = (space: string | undefined, command: string) => {
    const subject = { env, client: createClient(env, space), space, command };
    return problemsOf([checkParts, checkSettings, checkWatchdog].map((each) => inTime(each(subject))));
  };
  let spaces: string[] = [];
  const unlisted = await inTime(spacesToCheck(env).then((names) => ((spaces = names), [])));
  if (unlisted.length > 0) return unlisted;
  if (spaces.length <= (env.SUPER_AGENT_SPACE ? 0 : 1)) return check(spaces[0], 'super-agent');
  return problemsOf(
    spaces.map(async (name) =>
      (await check(name, `super-agent --space ${forShell(name)}`)).map((problem) => `In ${name}: ${problem}`),
    ),
  );
}
