import { Agent as Connections, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Agent, TOKEN } from '../test/support/agent.js';
import { chatter } from '../test/support/history.js';

const THREADS = 50;
const nextText = chatter(3);
let sent = 0;

/**
 * Posts chatter that no rule admits, unless `more` changes its fields, at a fixed rate whatever the answers do. Each latency counts from the moment at
 * which its message was due, so that a stall shows in all that it held up. Rejects unless every one is acknowledged.
 */
export async function flood({ port }: Agent, perSecond: number, seconds: number, more: object = {}): Promise<number[]> {
  // fetch would take more of the processor than the system under test.
  const agent = new Connections({ keepAlive: true, maxSockets: 256 });
  const options = { agent, host: '127.0.0.1', port, method: 'POST', path: '/v1/messages' };
  const post = (body: string, dueAt: number) =>
    new Promise<number>((resolve, reject) => {
      request({ ...options, headers: { authorization: `Bearer ${TOKEN}` } }, (response) => {
        if (response.statusCode !== 202) reject(new Error(`A message was answered with ${response.statusCode}.`));
        response.resume().on('end', () => resolve(performance.now() - dueAt));
      })
        .on('error', reject)
        .end(body);
    });

  const bodies = Array.from({ length: perSecond * seconds }, () =>
    JSON.stringify({
      id: `m${++sent}`,
      thread: `t${sent % THREADS}`,
      author: 'Bo',
      addressed: false,
      text: nextText(),
      ...more,
    }),
  );
  const began = performance.now();
  const answers = [];
  for (const [n, body] of bodies.entries()) {
    const dueAt = began + (n * 1000) / perSecond;
    if (dueAt > performance.now()) await sleep(dueAt - performance.now());
    answers.push(post(body, dueAt));
  }
  return Promise.all(answers).finally(() => agent.destroy());
}
