/**
 * One routing case. A script plays what is given. Then it refuses to serve, and the model under test takes over as the
 * Router's fallback: the product calls it directly, just as it would call that provider in earnest.
 */
import { join } from 'node:path';
import { repository } from '../../test/support/files.js';
import type { FakeSlack } from '../../test/support/slack.js';
import type { RoutingCase } from './cases.js';
import { accountOf, type Trial, variablesFor, whileAnswering, withInstance } from './instance.js';
import type { Routed } from './results.js';
import { Scene } from './scene.js';

const TEAM = {
  name: 'agent',
  people: [
    { name: 'Ada', role: 'owner', slack: 'UADA' },
    { name: 'Bo', slack: 'UBO' },
    { name: 'Chen', slack: 'UCHEN' },
  ],
  rules: [{ channel: 'slack', admit: 'candidate' }],
  policies: [{ name: 'silent-fix' }],
  candidates: { quiet: '1s' },
};

export function runCase(routingCase: RoutingCase, trial: Trial, slack: FakeSlack): Promise<Routed> {
  const { id, kind, given, message } = routingCase;
  slack.posts.length = 0;
  const options = {
    workspaces: [join(repository({ 'shop/README.md': 'A web shop.' }), 'shop')],
    env: { ...slack.env, ...variablesFor('ROUTER_FALLBACK', trial.endpoint) },
    settings: { ...TEAM, ...trial.settings },
  };
  // Workers keep the script, which gives them no command. So these instances need no sandbox.
  return withInstance(options, async (agent) => {
    const scene = new Scene(agent, slack);
    for (const each of given) await scene.play(each);
    if (kind === 'old-task') await scene.age();

    if (!trial.endpoint) scene.obey(routingCase);
    else agent.model.intercept = (ask) => ask.speaker === 'router' && ask.fail(404, { message: 'The set-up is over.' });
    await scene.send(message);
    if (!(await whileAnswering(agent, trial, () => scene.isSettled())))
      throw new Error(`The Router had not decided on ${id} in time. A slow model needs more --minutes.`);
    return { type: 'case', id, ...(await scene.observe()), ...(await accountOf(agent, trial)) };
  });
}
