import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';

/** Runs work in the test's own process as one attempt of an activity, to see what it asks of Temporal. */
export function asActivity<T>(work: () => Promise<T>, attempt = 1): Promise<T> {
  return new MockActivityEnvironment({ attempt }, { logger: new DefaultLogger('ERROR') }).run(work);
}
