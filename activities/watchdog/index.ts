import type { WatchdogActivities } from '../../domain/workflows.js';
import { sendNext } from '../send.js';
import { announce } from './announce.js';
import { consult } from './consult.js';
import type { Means } from './means.js';
import { patrol, prepare } from './patrol.js';
import { prune } from './prune.js';
import { review } from './review.js';

export function createWatchdogActivities(means: Means): WatchdogActivities {
  return {
    prepare: () => prepare(means),
    patrol: (pinged) => patrol(means, pinged),
    announce: () => announce(means),
    review: (due) => review(means, due),
    consult: () => consult(means),
    prune: () => prune(means.db),
    sendNext: (thread) => sendNext(means.db, means.channels, thread),
  };
}
