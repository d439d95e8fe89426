import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { readSettingsFile } from '../api/settings-file.js';
import { openDisk } from '../daemon/disk.js';
import { Job } from '../daemon/jobs/job.js';
import { policyFile } from '../daemon/policy/file.js';
import { probeSandbox } from '../daemon/sandbox/probe.js';
import { describeWorkspaces } from '../daemon/workspaces.js';
import { Refusal } from '../domain/errors.js';
import { LOCAL_MACHINE } from '../domain/machines/machines.js';
import { type Endpoint, endpointsOf } from '../runtime/endpoints.js';
import { apiUrl, temporalUiUrl } from '../runtime/addresses.js';
import { isDiskNearlyFull } from '../runtime/disk-space.js';
import { type Environment, inHome } from '../runtime/environment.js';
import { privateFolder } from '../runtime/files.js';
import { requireFreePorts } from '../runtime/ports.js';
import { securityOf } from '../runtime/temporal-security.js';
import { forgetLocalCredential, ownerTokenFile } from '../runtime/tokens.js';
import { createClient, type ListedMachine } from './client/api.js';
import { findTemporalCli } from './embedded/temporal-cli.js';
import { TemporalRecovery } from './embedded/temporal-recovery.js';
import { describeFullDisk, waitForDiskSpace, watchDiskSpace } from './full-disk.js';
import { takeHome } from './home.js';
import { ownCommand, partsOf, plainEnvironment, watchdogOf, type Plan } from './parts.js';
import { serveFirstRun } from './setup/first-run.js';
import { followKeys } from './setup/follow-keys.js';
import { Supervisor } from './supervisor.js';
import { upgradeDatabase } from './upgrade.js';

export interface StartOptions {
  workspaces: string[];
  sandboxOff: boolean;
  settingsFile?: string;
  demo: boolean;
  watchdog: boolean;
}

async function createDatabaseOnce(plan: Plan): Promise<void> {
  if (plan.env.DATABASE_URL || existsSync(inHome(plan.env, 'database'))) return;
  console.log('Creating the database, once…');
  const [program = '', ...args] = ownCommand('database', '--create');
  await execa(program, ['--liftoff-only', ...args], {
    env: plainEnvironment(plan),
    extendEnv: false,
    cwd: plan.env.SUPER_AGENT_HOME,
  });
}

function describeModel(env: Environment): string {
  const at = ({ model, baseUrl }: Endpoint) => `${model} at ${new URL(baseUrl).host}`;
  const describe = (own: Endpoint) => (own.fallback ? `${at(own)}, else ${at(own.fallback)}` : at(own));
  const { router, worker } = endpointsOf(env);
  if (!router.model || !worker.model) return 'none yet: open the dashboard, which leads you through choosing one';
  return describe(router) === describe(worker)
    ? describe(worker)
    : `${describe(router)} (Router); ${describe(worker)} (Workers)`;
}

function describeSandbox({ sandbox, problem }: ListedMachine, env: Environment): string {
  if (sandbox === 'missing') return problem ?? sandbox;
  return sandbox === 'on' ? `on, as ${policyFile(env)} says` : 'off: commands run with your own rights';
}

async function banner({ env, workspaces }: Plan, demo: boolean): Promise<string> {
  const client = createClient({ ...env, SUPER_AGENT_URL: undefined });
  const command = `${process.env.npm_lifecycle_event ? 'npx ' : ''}super-agent`;
  const local = (await client.machines()).items.find(({ name }) => name === LOCAL_MACHINE);
  const folders = workspaces.length > 0 ? workspaces : (local?.workspaces ?? []);
  const token = env.SUPER_AGENT_TOKEN ? 'SUPER_AGENT_TOKEN' : ownerTokenFile(env);
  const lines = [
    ['Dashboard', `${(await client.signInLink()).url} (for a new link: ${command} open)`],
    ['Chat', `${command} chat`],
    ['API', `${apiUrl(env)}${demo ? '' : ` (token in ${token})`}`],
    ['Temporal UI', temporalUiUrl(env) ?? `that of your server at ${env.TEMPORAL_ADDRESS}`],
    ['Model', demo ? 'a SCRIPTED stand-in for this demo, not a real model' : describeModel(env)],
    ['Workspace', folders.join(', ') || 'none, so each Ticket gets an empty folder (add --workspace DIR)'],
    ['Sandbox', local && describeSandbox(local, env)],
  ];
  return [
    '',
    'Super-agent is running. Ctrl-C stops it.',
    ...lines.map(([name = '', value]) => `  ${name.padEnd(12)} ${value}`),
    '',
  ].join('\n');
}

/** The order lets each part say goodbye to those that it depends on. */
async function shutDown(supervisor: Supervisor, env: Environment, endJobs: boolean): Promise<void> {
  await supervisor.stop('watchdog', 'daemon', 'worker');
  if (endJobs) await Job.stopAll(openDisk(env.SUPER_AGENT_HOME), 'shutdown');
  await supervisor.stop('api');
  await supervisor.stop('database', 'temporal');
}

async function runInstance(given: Environment, options: StartOptions): Promise<void> {
  const folders = describeWorkspaces(options.workspaces).map(({ path }) => path);
  if (options.settingsFile) readSettingsFile(options.settingsFile);
  await waitForDiskSpace(given.SUPER_AGENT_HOME);
  const mark = await takeHome(given);
  const demo = options.demo ? await (await import('./demo/index.js')).setUpDemo(given) : undefined;
  const env = demo?.env ?? given;
  await requireFreePorts(env);
  // A mistake in a certificate is reported before anything has been started.
  securityOf(env);

  const temporalCli = env.TEMPORAL_ADDRESS ? undefined : await findTemporalCli(env.TEMPORAL_CLI, console.log);
  const plan: Plan = {
    env,
    mark,
    temporalCli,
    workspaces: demo ? [demo.workspace] : folders,
    // The demo's commands are fixed, so it need not ask before each.
    sandboxOff: options.sandboxOff || (demo !== undefined && (await probeSandbox()) !== undefined),
    settingsFile: demo?.settingsFile ?? options.settingsFile,
    // A script that starts a new instance may count on the defaults.
    firstRun: process.stdout.isTTY,
  };
  forgetLocalCredential(env);
  await createDatabaseOnce(plan);
  await upgradeDatabase(plan);

  // A closed terminal must not crash the shutdown that it causes.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => stream.destroy());
  const interrupted = new Promise<'interrupted'>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve('interrupted'));
  });
  let heldBack: string[] | undefined = [];
  const tell = (line: string) => void (heldBack ? heldBack.push(line) : console.log(line));
  const supervisor: Supervisor = new Supervisor(privateFolder(inHome(env, 'logs')), tell, (question) =>
    answer(question),
  );
  const answer = serveFirstRun(plan, supervisor, tell);
  if (!demo) followKeys(plan, supervisor, tell);
  const recovery = temporalCli ? new TemporalRecovery(env, supervisor, tell) : undefined;
  if (recovery) supervisor.setHooks('temporal', recovery);

  let asked = false;
  void interrupted.then(() => (asked = true));
  try {
    if ((await Promise.race([interrupted, supervisor.start(partsOf(plan))])) === 'interrupted') return;
    await recovery?.afterReady();
    console.log([await banner(plan, options.demo), ...heldBack].join('\n'));
    heldBack = undefined;
    watchDiskSpace(env.SUPER_AGENT_HOME, tell, () => {
      supervisor.endPauses();
      // Temporal has backed off from what it could not store, for up to minutes. A restart takes it all up at once.
      void supervisor.restart('temporal');
    });
    if (options.watchdog) supervisor.add(watchdogOf(plan));
    await Promise.race([interrupted, demo?.play().then(() => interrupted) ?? interrupted]);
    console.log('\nStopping…');
  } finally {
    // A start that merely failed leaves the Jobs of an earlier instance to the next one.
    await shutDown(supervisor, env, asked);
  }
}

/** Runs everything on this machine, until a signal. */
export async function start(env: Environment, options: StartOptions): Promise<void> {
  try {
    await runInstance(env, options);
  } catch (cause) {
    // Whichever part was the first to fail, it had no way to say why: its log could not be written.
    if (!isDiskNearlyFull(env.SUPER_AGENT_HOME)) throw cause;
    const advice = `${describeFullDisk(env.SUPER_AGENT_HOME)}, and start again.`;
    throw new Refusal(cause instanceof Refusal ? `${advice} ${cause.message}` : advice, { cause });
  }
}
