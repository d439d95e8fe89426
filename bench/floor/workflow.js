import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const on = (taskQueue) => proxyActivities({ taskQueue, startToCloseTimeout: '1m' });

/** A tool step is two activities. */
export async function steps(count, secondQueue) {
  for (let n = 0; n < count; n++) {
    await on().mark();
    await on(secondQueue).nothing();
  }
}

/** A message is a signal and one activity. */
export async function signals(count) {
  let received = 0;
  setHandler(defineSignal('wake'), () => void received++);
  for (let n = 0; n < count; n++) {
    await condition(() => received > n);
    await on().mark();
  }
}
