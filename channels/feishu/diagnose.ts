import { z } from 'zod';
import { failed, ok, untried, type Verdict, warning } from '../../domain/operations/diagnosis.js';
import { messageOf, Refusal } from '../../domain/errors.js';
import type { Environment } from '../../runtime/environment.js';
import { FeishuApi } from './api.js';

const NEEDED = [
  'im:message',
  'im:message:send_as_bot',
  'im:message.p2p_msg:readonly',
  'im:message.group_at_msg:readonly',
  'im:resource',
];
const TO_OVERHEAR = 'im:message.group_msg';
const GRANTED = 1;

const scope = z.object({ scope_name: z.string(), grant_status: z.number(), scope_type: z.string().optional() });
const listing = z.object({ data: z.object({ scopes: z.array(scope).default([]) }) });

/**
 * This check opens no long connection, because Feishu would send that connection a share of a running instance's
 * events.
 */
export async function diagnoseFeishu(env: Environment): Promise<Verdict> {
  const api = new FeishuApi(env);
  await api.self();
  let answer: unknown;
  try {
    answer = await api.call('GET', 'application/v6/scopes');
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return untried(`The credentials work and the bot is on, but its permissions cannot be read: ${messageOf(error)}.`);
  }
  const granted = listing
    .parse(answer)
    .data.scopes.filter((each) => each.grant_status === GRANTED && each.scope_type !== 'user')
    .map((each) => each.scope_name);
  const missing = NEEDED.filter((name) => !granted.includes(name));
  if (missing.length > 0) return failed(`The app lacks ${missing.join(', ')}; add that, and publish a version.`);
  return granted.includes(TO_OVERHEAR)
    ? ok('The credentials work, the bot is on, and the app has every permission.')
    : warning(`In groups it hears only mentions, even in its own threads; add ${TO_OVERHEAR}, and publish a version.`);
}
