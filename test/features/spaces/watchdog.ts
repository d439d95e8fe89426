/** Each space has patrols, incidents and retention of its own. */
import { expect, test } from '@jest/globals';
import { runSql } from '../../support/sql.js';
import { until } from '../../support/wait.js';
import { Patrols, rungs } from '../../support/watchdog.js';
import { LEGAL, type Organisation, SHOP } from './organisation.js';

export function testWatchdog(organisation: Organisation): void {
  const { agent } = organisation;
  const patrols = new Patrols(agent);

  test("a space's Router is rebuilt by its own patrol, and the incident is in no other", async () => {
    const router = agent.temporal.workflow.getHandle('legal:router');
    await router.terminate();
    await patrols.run();
    expect(await patrols.incidents('state=open')).toEqual([]);

    await patrols.run('legal:watchdog');
    const [incident] = await patrols.incidents('state=open&space=legal');
    expect(incident).toMatchObject({ kind: 'missing-router', subject: 'legal:router' });
    expect(rungs(incident!)).toEqual(['rebuild']);
    await until('the Router', async () => (await router.describe()).status.name === 'RUNNING');
  });

  test('each space keeps its history for its own time', async () => {
    await agent.configure({ spaces: [SHOP, { ...LEGAL, retention: { history: '10d' } }] });
    const old = async (space: string, table: string) => {
      const { trigger } = await organisation.say('Di', 'long ago', { space, thread: 'minutes', addressed: false });
      await runSql(agent.databaseUrl, `UPDATE ${table} SET at = now() - interval '20 days' WHERE id = '${trigger}'`);
      return () => organisation.status('Di', 'GET', `/triggers/${trigger}`);
    };
    const [inShop, inLegal] = [await old('shop', 'triggers'), await old('legal', 'space_legal.triggers')];
    await Promise.all([patrols.run('retention'), patrols.run('legal:retention')]);
    expect([await inShop(), await inLegal()]).toEqual([200, 404]);
  });
}
