/** `doctor --live`: one real Ticket in a scratch home, and a look at each channel. */
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { NO_MODEL } from '../../../activities/model/errors.js';
import { type Diagnosis, failed } from '../../../domain/operations/diagnosis.js';
import { messageOf, Refusal } from '../../../domain/errors.js';
import { LOCAL_MACHINE } from '../../../domain/machines/machines.js';
import { redactWithin } from '../../../domain/secrets.js';
import { parseSettings, profileOf, type Settings } from '../../../domain/settings/settings.js';
import { parseStoredSettings } from '../../../domain/settings/stored.js';
import { type Environment, loadEnvironment } from '../../../runtime/environment.js';
import { log } from '../../../runtime/log.js';
import { readCredential } from '../../../runtime/tokens.js';
import { readText } from '../../../runtime/user-files.js';
import { stripControls } from '../../client/terminal.js';
import { isRunning } from '../../home.js';
import { withQuestions } from '../../questions.js';
import { openSettings } from '../../settings-access.js';
import { diagnoseChannels } from './channels.js';
import { describeEstimate, estimate } from './cost.js';
import { ownersPolicy, startInstance } from './instance.js';
import { diagnoseModel, type Models, modelsOf, nameOf } from './models.js';
import { reportRedactor } from './redact.js';
import { renderReport, reportOf } from './report.js';
import { withListsOfSpaces } from './spaces.js';
import { createTask } from './task.js';
import { type Run, runTicket } from './ticket.js';
import { judge } from './verdicts.js';

export interface LiveOptions {
  json: boolean;
  yes: boolean;
  sandboxOff: boolean;
  waitMs: number;
  /** Settings to use in place of the stored ones. */
  config?: string;
}

/** `served` is true if an instance is, or may be, running. */
async function settingsOf(env: Environment, file?: string): Promise<{ settings: Settings; served: boolean }> {
  if (file) return { settings: parseSettings(readText(file)), served: isRunning(env) || Boolean(env.DATABASE_URL) };
  const { current, live } = await openSettings(env, { create: !env.SUPER_AGENT_URL });
  return { settings: parseStoredSettings(current.yaml), served: live };
}

function describePlan({ router, worker, others }: Models, sandboxOff: boolean): string {
  const models = [...new Set([router, worker].map(nameOf))].join(' and ');
  return [
    `This runs one small Ticket on ${models}, in a scratch home and on a sample repository.`,
    sandboxOff
      ? "The sandbox is off, so the model's commands run with your own rights, and without asking."
      : "The model's commands run only in the sandbox.",
    ...others.map(([use, endpoint]) => `The ${use}, ${nameOf(endpoint)}, gets one short call.`),
    "It tries each channel's credentials by reading. It posts nothing, and leaves a running instance alone.",
  ].join('\n');
}

async function requireConsent({ yes, json }: LiveOptions): Promise<void> {
  if (yes) return;
  const refusal = new Refusal('Nothing was run. To agree without being asked, add --yes.');
  // The question would be mixed into the JSON.
  if (json) throw refusal;
  const agreed = await withQuestions((ask) => ask.yes('Go on?', false)).catch((error: unknown) => {
    throw error instanceof Refusal ? refusal : error;
  });
  if (!agreed) throw refusal;
}

/** Ctrl-C and the time limit both end the run early, with a report and with nothing left behind. */
function endingEarly(waitMs: number): AbortSignal {
  const controller = new AbortController();
  const end = (why: string) => () => controller.abort(new Refusal(why));
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, end('The run was interrupted.'));
  setTimeout(end('The time ran out; for a slow model, allow more with --wait 1h.'), waitMs).unref();
  return controller.signal;
}

async function inScratchHome(env: Environment, settings: Settings, sandboxOff: boolean, signal: AbortSignal) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'super-agent-doctor-')));
  try {
    const [home, workspace] = [join(folder, 'home'), join(folder, 'sample')];
    const task = await createTask(workspace, join(home, 'settings.yaml'));
    const instance = await startInstance(env, settings, { home, workspace, sandboxOff, signal });
    return await runTicket(instance.env, task, signal).finally(() => instance.stop());
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Returns the exit code. */
export async function doctorLive(options: LiveOptions): Promise<number> {
  // What would be logged is in the report, and there it is redacted.
  log.level = 'silent';
  const env = loadEnvironment();
  if ((readCredential(env)?.name ?? LOCAL_MACHINE) !== LOCAL_MACHINE)
    throw new Refusal('This machine has joined a server, which has the models and the channels; run this there.');
  const { settings: given, served } = await settingsOf(env, options.config);
  const settings = withListsOfSpaces(given, env.SUPER_AGENT_SPACE);
  const models = modelsOf(env, settings);
  if (!models.router.model || !models.worker.model) throw new Refusal(NO_MODEL);
  const sandboxOff = options.sandboxOff || ownersPolicy(env).sandbox === 'off';

  const tell = (text: string) => console[options.json ? 'error' : 'log'](stripControls(text));
  const expected = await estimate(models, settings);
  tell(`${describePlan(models, sandboxOff)}\n\n${describeEstimate(expected)}\n`);
  await requireConsent(options);
  tell('Running; Ctrl-C ends it early.\n');

  const signal = endingEarly(options.waitMs);
  let run: Run | undefined;
  const ofTicket = inScratchHome(env, settings, sandboxOff, signal).then(
    (done) => judge((run = done), profileOf(settings, models.worker.model).vision !== false),
    (error: unknown): Diagnosis[] => [{ check: 'Scratch instance', ...failed(messageOf(error)) }],
  );
  const checks = await Promise.all([
    ofTicket,
    ...models.others.map((other) => diagnoseModel(other, settings, signal)),
    diagnoseChannels(env, settings, { served, signal }),
  ]);

  const whole = reportOf(models, { estimate: expected, spent: run?.spent, checks: checks.flat() });
  const report = redactWithin(whole, reportRedactor(env, settings));
  if (!options.json)
    tell('Secrets and private addresses are taken out of this report, so that it can go into a bug:\n');
  const text = options.json ? JSON.stringify(report) : stripControls(renderReport(report));
  await new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));
  return report.checks.some(({ outcome }) => outcome === 'failed') ? 1 : 0;
}
