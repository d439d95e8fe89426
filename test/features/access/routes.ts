/** Every route, against every role. */
import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { OPERATIONS_BY_TOPIC } from '../../../domain/api/index.js';
import { PARAMETER, pathOf } from '../../../domain/api/operation.js';
import { withSql } from '../../support/history.js';
import { type Role, ROLES, type Scene, SECRET } from './scene.js';

interface Row {
  /** Who is let in. Anyone else gets 401, 403 or 404. */
  for: readonly Role[];
  /** The path's parameter. A function makes a new one after each call that was let in. */
  of?: string | (() => Promise<string>);
  query?: string;
  body?: object;
}

const MEMBERS = ['Bo', 'Ada', 'Cy', 'instance'] as const;
const OWNERS = ['Ada', 'instance'] as const;
const OPERATOR = ['instance'] as const;
/** The instance's token relays for everyone, and so opens whatever it has the id of. */
const READERS = ['Bo', 'instance'] as const;
const OVERSEERS = [...READERS, 'Ada'] as const;

/** They need no token, or prove their caller in another way, which their own suites test. */
const ELSEWHERE = ['signIn', 'signOut', 'receiveGitHub', 'receiveSlack', 'receiveFeishu'];

async function table(scene: Scene): Promise<Record<string, Row>> {
  const { agent } = scene;
  const task = await scene.task();
  await task.run(`echo ${SECRET}`);
  const job = (await task.view()).jobs[0]!.id;
  const file = await scene.reportedFile(task);
  const asking = await scene.task();
  const approval = await asking.ask('echo deploy', undefined, `It is for ${SECRET}.`);
  await withSql(
    agent,
    `INSERT INTO incidents (id, kind, subject, ticket, "privateTo", state, text, evidence, repairs, told, rang)
     SELECT 'inc_1', 'looping', id, id, chat, 'escalated', 'It loops.', '["${SECRET}"]', '[]', 'escalated', 'escalated' FROM tickets WHERE id = '${task.id}'`,
  );
  await withSql(
    agent,
    `INSERT INTO previews (id, ticket, machine, port, url, life_ms, ends_at)
     VALUES ('prv_1', '${task.id}', 'local', 3000, 'http://prv-1.localhost/', 1000, now() + interval '1 hour')`,
  );
  const [memory, image] = [await scene.memory(), await scene.image()];
  await scene.routine();
  const ticket = (roles: readonly Role[], body?: object): Row => ({ for: roles, of: task.id, body });
  const machine = async () => {
    const name = scene.words('box').replace(' ', '-');
    await agent.api('POST', '/machines', { name, owner: 'Bo' });
    return name;
  };
  const token = async () => (await agent.api<{ id: string }>('POST', '/tokens', { name: 'Bo' })).id;
  const each = (row: Row, ...names: string[]) => Object.fromEntries(names.map((name) => [name, row]));

  return {
    ...each({ for: ROLES }, 'getHealth', 'getReadiness', 'getOpenApi', 'getSettingsSchema', 'getAgentCard'),
    ...each({ for: [], of: file }, 'callAsPeer', 'getFileAsPeer'),
    ...each(
      { for: MEMBERS },
      'listTickets',
      'getBoard',
      'listTriggers',
      'listMemories',
      'listRoutines',
      'listChatMessages',
      'listNeeds',
      'listApprovals',
    ),
    ...each(
      { for: MEMBERS },
      'listMachines',
      'listPeople',
      'listSpaces',
      'listTokens',
      'listSources',
      'listMeasures',
      'getMetrics',
      'getSession',
      'getSetup',
      'followChanges',
    ),
    ...each(
      { for: OWNERS },
      'getSettings',
      'getSettingsDocument',
      'listSettingsVersions',
      'listAudit',
      'listIncidents',
      'getWatchdog',
    ),
    ...each({ for: OWNERS, of: 'inc_1' }, 'getIncident', 'acknowledgeIncident'),
    listColumn: { for: MEMBERS, of: 'working' },
    search: { for: MEMBERS, query: `q=${SECRET}` },
    addMemory: { for: MEMBERS, body: { text: 'The team meets on Mondays.' } },
    addSignInLink: { for: READERS, body: { name: 'Bo' } },
    addToken: { for: OPERATOR, body: { name: 'Bo' } },
    revokeToken: { for: OVERSEERS, of: token },
    addMachine: { for: OVERSEERS, body: { name: 'spare', owner: 'Bo' } },
    revokeMachine: { for: OVERSEERS, of: machine },
    nameOperator: { for: OPERATOR, body: { name: 'Ada' } },
    deleteSpace: { for: [], of: 'nowhere' },
    askWatchdog: { for: OWNERS, body: {} },
    saveSettings: { for: OWNERS, body: { yaml: stringify({ nonsense: true }) } },
    editSettings: { for: OWNERS, body: {} },
    undoSettings: { for: OWNERS, of: '0' },
    ...each(
      { for: OPERATOR, body: { baseUrl: agent.model.url, model: 'm' } },
      'listSetupModels',
      'checkSetupModel',
      'finishSetup',
    ),
    getSetupFolder: { for: OPERATOR, query: 'folder=.' },
    ...each({ for: [...MEMBERS, 'bridge'], body: {} }, 'sendMessage', 'addImage', 'addFile'),

    ...each({ for: [...READERS, 'bridge'], of: task.thread }, 'getThread', 'listThreadMessages'),
    getConversation: { for: READERS, query: `thread=${task.thread}` },
    getTrigger: { for: READERS, of: task.trigger },
    getImage: { for: READERS, of: image },
    getFile: { for: [...READERS, 'bridge'], of: file },
    describeFile: { for: READERS, of: file },
    listTicketFiles: ticket(OVERSEERS),
    ...each({ for: READERS, of: job }, 'getJob', 'getJobOutput'),
    locate: { for: OVERSEERS, of: job },
    listMemoryVersions: { for: ['Bo'], of: memory },
    replaceMemory: { for: ['Bo'], of: () => scene.memory(), body: { text: 'Bo is staying.' } },
    ...each({ for: ['Bo'], of: memory, body: { peer: 'nobody' } }, 'publishMemory', 'withdrawMemory'),
    forgetMemory: { for: ['Bo'], of: () => scene.memory() },
    cancelRoutine: { for: READERS, of: () => scene.routine() },
    ...each({ for: OVERSEERS, of: approval, body: { verdict: 'denied' } }, 'getApproval', 'decideApproval'),

    getTicket: ticket(OVERSEERS),
    enterPreview: { for: ['Bo'], of: 'prv_1' },
    stopPreview: { for: READERS, of: 'prv_1' },
    ...each(
      ticket(READERS),
      'getTranscript',
      'getTimeline',
      'listJobs',
      'getTicketDiff',
      'acceptReport',
      'unacceptReport',
    ),
    ...each(ticket(READERS), 'pauseTicket', 'resumeTicket', 'takeOverTicket', 'handBackTicket', 'retryTicket'),
    writeToTicket: ticket(READERS, { text: 'go on' }),
    unshareTicket: ticket(['Bo']),
    shareTicket: { for: ['Bo'], of: async () => (await agent.task(scene.words('a plain task'), { author: 'Bo' })).id },
    handOverTicket: ticket(['Bo'], { to: 'Gus' }),
    stopTicket: ticket(OVERSEERS),
  };
}

export function testRoutes(scene: Scene): void {
  test("each route lets in whom it should, and shows Bo's words to nobody who may not read them", async () => {
    const rows = await table(scene);
    const operations = Object.assign({}, ...Object.values(OPERATIONS_BY_TOPIC)) as (typeof OPERATIONS_BY_TOPIC)[string];
    expect([...Object.keys(rows), ...ELSEWHERE].sort()).toEqual(Object.keys(operations).sort());

    const letIn: Record<string, Role[]> = {};
    const leaks: string[] = [];
    const shownToBo: string[] = [];
    for (const [name, { of = '', query = '', body }] of Object.entries(rows)) {
      const operation = operations[name]!;
      let parameter: string | undefined;
      letIn[name] = [];
      for (const role of ROLES) {
        parameter ??= typeof of === 'string' ? of : await of();
        const init = {
          method: operation.method,
          body: operation.method === 'GET' ? undefined : JSON.stringify(body ?? {}),
        };
        const response = await scene.agent.request(
          `${pathOf(operation).replace(PARAMETER, parameter)}?${query}`,
          init,
          scene.tokens[role],
        );
        const text = name === 'followChanges' ? await response.body!.cancel() : await response.text();
        expect([name, role, response.status]).not.toEqual([name, role, 500]);
        if (![401, 403, 404].includes(response.status)) {
          letIn[name].push(role);
          parameter = undefined;
        }
        if (!text?.includes(SECRET)) continue;
        if (role === 'Bo') shownToBo.push(name);
        else if (role !== 'instance' && !(role === 'bridge' && rows[name]!.for.includes(role)))
          leaks.push(`${name} to ${role}`);
      }
    }
    const inOrder = (roles: readonly Role[]) => ROLES.filter((role) => roles.includes(role));
    expect(letIn).toEqual(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, inOrder(row.for)])));
    expect(leaks).toEqual([]);
    expect(shownToBo).toEqual(
      expect.arrayContaining(['listTickets', 'getBoard', 'search', 'listNeeds', 'listRoutines', 'getJobOutput']),
    );
  });

  test('an image can be attached only by someone who may open it, and is then open to the readers of that message', async () => {
    const { agent, tokens } = scene;
    const id = await scene.upload();
    const attach = async (role: Role) =>
      (
        await agent.request(
          '/v1/messages',
          { method: 'POST', body: JSON.stringify({ text: 'look', thread: 'pictures', images: [id] }) },
          tokens[role],
        )
      ).status;
    const opens = async (role: Role) => (await agent.request(`/v1/images/${id}`, {}, tokens[role])).status;
    expect([await opens('Bo'), await opens('Cy'), await attach('Cy'), await attach('Bo'), await opens('Cy')]).toEqual([
      200, 404, 400, 202, 200,
    ]);
  });
}
