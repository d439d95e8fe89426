import { setTimeout as sleep } from 'node:timers/promises';
import type { FakeSlack, SlackCall } from '../support/slack.js';
import type { SlackFault } from './plan.js';
import type { Random } from './random.js';
import type { Stage } from './stage.js';

/** Longer than it takes to replace a sender that has died, and shorter than a sender waits for an answer. */
const SLOW_MS = 18_000;

/** Has Slack take a moment over each post. Each fault that is put in the returned list strikes one of them. */
export function unsettle(slack: FakeSlack, stage: Stage, random: Random): SlackFault[] {
  const faults: SlackFault[] = [];
  const struck = new WeakMap<SlackCall, SlackFault | undefined>();
  slack.intercept = async (call) => {
    if (call.method !== 'chat.postMessage') return;
    struck.set(call, faults.shift());
    if (struck.get(call) !== 'slack slow') return sleep(random.between(10, 200));
    stage.land('slack slow');
    stage.cues.emit('slack slow');
    stage.slowPosts++;
    await sleep(SLOW_MS);
    stage.slowPosts--;
  };
  slack.afterwards = (call) => {
    if (call.method !== 'chat.postMessage') return;
    stage.cues.emit('slack posted');
    if (struck.get(call) !== 'slack answer lost' || call.response.destroyed) return;
    call.response.destroy();
    stage.land('slack answer lost');
  };
  return faults;
}
