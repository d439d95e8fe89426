/** One run, from starting the system to the checker's verdict. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from '../support/agent.js';
import { repository } from '../support/files.js';
import type { FakeSlack } from '../support/slack.js';
import { until } from '../support/wait.js';
import { callerAs, callerOf } from './call.js';
import { lineFor } from './channels.js';
import { check } from './check.js';
import { Commands } from './commands.js';
import { startEmbedded } from './embedded.js';
import { gather, quiet, sightingsInLogs } from './evidence.js';
import { copyOfBuild, type Guard } from './guards.js';
import { strike } from './kill.js';
import { JoinedMachine } from './joined.js';
import { NAMES, ORGANISATION, type Space } from './organisation.js';
import { Person } from './person.js';
import { type Part, planWaves } from './plan.js';
import { Provider } from './provider.js';
import { seeded } from './random.js';
import { answerTo } from './script.js';
import { startSeparate } from './separate.js';
import { unsettle } from './slack-faults.js';
import { Stage } from './stage.js';
import { workload } from './workload.js';

export const TOPOLOGIES = { embedded: startEmbedded, postgres: startSeparate };

const PATIENCE_MS = 90_000;
/** More would measure the queue, and leave most of the work until the faults are over. */
const MAX_UNDER_WAY = 25;

const SETTINGS = {
  ...ORGANISATION,
  models: { idleTimeout: '3s' },
  // So impatient that it repairs what is only slow, which must do no harm either.
  watchdog: { every: '3s', patience: '5s', reviewSteps: 2 },
};

export interface Options {
  seed: number;
  topology: keyof typeof TOPOLOGIES;
  triggers: number;
  tickets: number;
  kills: number;
  parts: Part[];
  without?: Guard;
  /** The logs, even if nothing is found. */
  keep?: boolean;
}

export type Outcome = Awaited<ReturnType<typeof runChaos>>;

export async function runChaos(options: Options, slack: FakeSlack, tell: (line: string) => void) {
  const { seed } = options;
  const stories = workload(seed, options.triggers, options.tickets);
  const waves = planWaves(seed, stories, options.kills, options.parts);
  const repos = { shop: repository({ 'README.md': 'Chaos' }), legal: repository({ 'README.md': 'Order' }) };
  const bin = copyOfBuild(options.without);
  const agent = await new Agent({
    embedded: true,
    bin,
    workspaces: [repos.shop],
    env: slack.env,
    settings: SETTINGS,
  }).prepare();
  // Without durable commits the first crash would take the tables too, and leave nothing to check.
  if (options.without?.keeps === 'lost') await (await agent.start()).process.stop();

  const stage = new Stage(PATIENCE_MS);
  const random = seeded(seed, 'moments');
  const commands = new Commands();
  const byName = new Map(stories.map((story) => [story.name, story]));
  const provider = new Provider(agent.model, stage, random, (ask) => answerTo(ask, byName, commands));
  const slackFaults = unsettle(slack, stage, random);
  const topology = await TOPOLOGIES[options.topology](agent);
  const watcher = commands.onStart(() => stage.cues.emit('command started'));
  const call = callerOf(topology.ports, stage, random);
  const ready = () => stage.until(() => call('/readyz'));
  const people: Person[] = [];
  const tokens = new Map<string, string>();
  const callAs = (space: Space, person: string) => callerAs(call, tokens.get(person)!, space);
  const machine = new JoinedMachine(agent, topology);
  const witnesses = { call, callAs, people, commands, repos, slack, decided: provider.decided };
  const logs = mkdtempSync(join(tmpdir(), 'chaos-'));
  let closing: Promise<unknown> | undefined;
  const close = () => (closing ??= machine.close(logs).then(() => topology.close(logs)));
  let isClean = false;

  try {
    await ready();
    for (const name of NAMES) {
      const asking = { method: 'POST', body: JSON.stringify({ name }) };
      tokens.set(name, (await until('a token', () => call<{ token: string }>('/v1/tokens', asking))).token);
    }
    await machine.join(call, 'legal', repos.legal);
    const began = Date.now();
    const playing: Promise<void>[] = [];
    for (const [index, wave] of waves.entries()) {
      if (wave.begins !== 'at once') await ready();
      if (!(await stage.until(() => stage.underWay.size <= (wave.begins === 'when calm' ? 0 : MAX_UNDER_WAY)))) break;
      provider.faults.push(...wave.modelFaults);
      slackFaults.unshift(...wave.slackFaults);
      for (const { story, delayMs } of wave.stories) {
        const person = new Person(
          story,
          lineFor(story, callAs(story.space, story.author), slack, random),
          stage,
          commands,
        );
        people.push(person);
        playing.push(sleep(delayMs).then(() => person.play()));
      }
      const struck = await strike(wave.kill, machine, stage);
      tell(`${new Date().toISOString().slice(11, 23)}  ${index + 1}/${waves.length}  ${struck}`);
    }
    await Promise.all(playing);
    await ready();
    await quiet(witnesses, stage);
    const stuck = stage.isOver;

    const evidence = await gather(witnesses);
    await close();
    evidence.sightings.push(...provider.sightings, ...sightingsInLogs(logs));
    writeFileSync(join(logs, 'evidence.json'), JSON.stringify(evidence, null, 2));
    const violations = check(evidence);
    const surprises = [...stage.surprises, ...agent.model.violations];
    isClean = !stuck && violations.length + surprises.length === 0;
    return {
      evidence,
      violations,
      landed: stage.landed,
      tookMs: Date.now() - began,
      storiesMs: people.flatMap(({ tookMs }) => tookMs ?? []),
      stuck,
      modelRequests: provider.sightings.length,
      reviews: provider.reviews,
      surprises,
    };
  } finally {
    stage.end();
    watcher.close();
    await close();
    commands.endAll();
    await agent.close();
    if (isClean && !options.keep) rmSync(logs, { recursive: true });
    else tell(`The logs and the evidence are in ${logs}.`);
  }
}
