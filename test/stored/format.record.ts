/** `npm run record`: plays a story that uses every workflow, and keeps its histories and its database. */

import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { useAgent } from '../support/agent.js';
import { Gate, PIXEL } from '../support/files.js';
import { handIn, openPull } from '../support/forge.js';
import { FakeGitHub, LISTED, REPO } from '../support/github.js';
import { background, report, tool } from '../support/model.js';
import { PEER_TOKEN, ScriptedPeer } from '../support/peer.js';
import { pool } from '../support/pool.js';
import { showApp } from '../support/previews.js';
import { BIN } from '../support/processes.js';
import { OVERHEARING } from '../support/settings.js';
import { type Expected, migrations, newestFormat, STORED } from '../support/stored.js';
import { until } from '../support/wait.js';
import { answerReview, Patrols, watching } from '../support/watchdog.js';

const github = await FakeGitHub.start();
const agent = (github.agent = useAgent({
  env: { ...github.env, PEER_LEGAL_TOKEN: PEER_TOKEN },
  settings: { ...LISTED, ...OVERHEARING, ...watching() },
}));
const peer = await ScriptedPeer.start();
const patrols = new Patrols(agent);

async function decided(text: string, decision: object, outcome: string): Promise<string> {
  agent.model.decide(text, decision);
  return agent.recorded((await agent.say(text)).trigger, outcome);
}

async function playWork() {
  const done = await agent.task('count the files');
  const gate = new Gate();
  await done.step(background(gate.command));
  await done.say('only the big ones');
  await done.waitFor(({ kind }) => kind === 'request');
  gate.open();
  await done.waitFor(({ kind }) => kind === 'job');
  await (await done.subagent('count half')).reply(report('done', 'Two.'));
  await done.waitFor(({ kind }) => kind === 'report');
  // Enough for its workflow to continue as new.
  for (let n = 0; n < 110; n++) await done.reply(tool('recall', { query: `file ${n}` }));
  await done.finish('There are four.');

  const inReview = await agent.task('open a pull request', {}, { workspace: REPO });
  await openPull(inReview);
  await handIn(inReview);

  await agent.configure(pool().settings);
  const stopped = await agent.task('work elsewhere', {}, { machine: 'box' });
  await stopped.step(background(new Gate().command));
  await stopped.say('stop');
  await agent.temporal.workflow.getHandle(`ticket-${stopped.id}`).result();
  await agent.configure();

  await agent.configure({ peers: [{ name: 'legal', url: peer.url, token: 'PEER_LEGAL_TOKEN' }] });
  const consulting = await agent.task('ask legal');
  await consulting.reply(tool('ask', { peer: 'legal', text: 'May we?' }));
  (await peer.next()).end('INPUT_REQUIRED', 'May you what?');
  await consulting.finish('Legal did not understand.');
  await until('the peer to be told', () => peer.cancelled.length > 0);
  await agent.configure();

  agent.setPolicy({ ask: ['echo deploy'] });
  const asking = await agent.task('deploy it');
  await showApp(agent, asking, (port) => `node -e "http.createServer().listen(${port}, '127.0.0.1')"`);
  await asking.ask('echo deploy');
  await asking.say('stop');

  const waiting = await agent.task('choose a colour');
  await waiting.run('echo teal');
  agent.model.intercept = (ask) => ask.fail(401, { message: 'wrong key' });
  await waiting.reply(tool('recall', { query: 'colour' }));
  await agent.hears(waiting.thread, 'on hold');
  agent.model.intercept = undefined;
  await waiting.reply(report('question', 'Teal or red?'));
  await agent.hears(waiting.thread, 'Teal or red?');
  return { done, waiting };
}

async function playTheRest(): Promise<void> {
  const image = (await (await agent.request('/v1/images', { method: 'POST', body: new Uint8Array(PIXEL) })).json()) as {
    id: string;
  };
  await agent.allSaid((await agent.say('a picture 图片', { images: [image.id] })).thread);
  await agent.recorded((await agent.overhear('lunch?', 'dev-1')).trigger, 'ignored');
  await decided('we deploy on Fridays', { action: 'remember', fact: 'We deploy on Fridays.' }, 'mem_');
  const [reminder] = /rtn_\w+/.exec(
    await decided('remind me', { action: 'schedule', at: '2h', reminder: 'stretch' }, 'scheduled'),
  )!;
  const [routine] = /rtn_\w+/.exec(
    await decided('every leap day', { action: 'schedule', cron: '0 9 29 2 *', reminder: 'leap' }, 'scheduled'),
  )!;
  for (const id of [routine, 'retention']) {
    await until(`the Schedule ${id}`, () =>
      agent.temporal.schedule
        .getHandle(id)
        .trigger()
        .then(
          () => true,
          () => false,
        ),
    );
  }

  const looping = await agent.task('go round');
  for (let n = 0; n < 5; n++) await looping.step(tool('recall', { query: 'xyzzy' }));
  const incident = await patrols.find('looping');
  answerReview(await agent.model.next('review'), 'looping');
  await looping.say('stop');
  await patrols.until(incident, 'closed');
  const { thread } = await agent.api<{ thread: string }>('POST', '/watchdog/messages', { text: 'what happened?' });
  (await agent.model.next('watchdog')).reply(`See ${incident.id}.`);
  await agent.allSaid(thread);

  const [team, trial] = ['team', 'trial'].map((name) => ({ name, people: LISTED.people.map((each) => each.name) }));
  await agent.configure({ spaces: [team, trial] });
  await agent.configure({ spaces: [team] });
  await agent.api('DELETE', '/spaces/trial');
  await until('the space to be gone', async () => (await agent.list('/spaces')).length === 1);

  // Nothing in the stored database may come due, however many years from now it is opened.
  await agent.api('DELETE', `/routines/${reminder}`);
  await agent.configure({ watchdog: { every: 'off' }, retention: { transcripts: '100y', history: '100y' } });
}

/** Without what tells of the computer that recorded it. */
function keep(file: string, text: string): void {
  const anonymous = text
    .replaceAll(BIN, 'super-agent')
    .replaceAll(process.execPath, 'node')
    .replaceAll(process.env.TEST_ROOT!, '/recorded')
    .replaceAll(`@${hostname()}`, '@host');
  writeFileSync(file, gzipSync(anonymous));
}

async function histories(): Promise<string> {
  const all: { workflowId: string; history: unknown }[] = [];
  for await (const { workflowId, history } of agent.temporal.workflow.list().intoHistories()) {
    const anonymous = (key: string, value: unknown) => (key === 'stackTrace' ? '' : value);
    all.push({
      workflowId,
      history: JSON.parse(historyToJSON(history as Parameters<typeof historyToJSON>[0]), anonymous),
    });
  }
  return JSON.stringify(all);
}

test('records the present format', async () => {
  const { done, waiting } = await playWork();
  await playTheRest();

  const lists = [
    '/people',
    '/tickets',
    '/triggers',
    '/memories',
    '/routines',
    '/incidents',
    '/chat/messages',
    '/settings/versions',
    '/search?q=colour',
  ];
  const answers: Expected['answers'] = {};
  for (const path of [...lists, `/tickets/${waiting.id}/transcript`]) {
    // A restore moves the folders, and tells open Tickets of itself.
    const lasting = (key: string, value: unknown) =>
      ['folder', 'updatedAt', 'next'].includes(key) ? undefined : value;
    answers[path] = JSON.parse(await (await agent.request(`/v1${path}`)).text(), lasting) as object;
  }
  const ids = ({ id, thread, trigger }: Expected['done']) => ({ id, thread, trigger });
  const expected: Expected = { migrations: migrations(), waiting: ids(waiting), done: ids(done), answers };

  const folder = join(STORED, String(newestFormat()));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  expect(await agent.cli(['backup', '--database-only', 'backup.gz'])).toMatchObject({ code: 0 });
  keep(join(folder, 'database.backup.gz'), gunzipSync(readFileSync(join(agent.folder, 'backup.gz'))).toString());
  keep(join(folder, 'histories.json.gz'), await histories());
  keep(join(folder, 'expected.json.gz'), JSON.stringify(expected));
}, 600_000);
