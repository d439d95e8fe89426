import { setTimeout as sleep } from 'node:timers/promises';
import { CancelledFailure, type Context } from '@temporalio/activity';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';

const POLL_MS = 100;

/**
 * The activities that a Temporal worker is running. The SDK fixes their grace period when the worker is made, but only
 * the signal that stops a part tells whether they have any. So they are cancelled from here.
 */
export class RunningActivities {
  private readonly running = new Set<AbortController>();
  private lastEndedAt = 0;
  private cancellation?: CancelledFailure;

  readonly interceptor: ActivityInterceptorsFactory = (context: Context) => ({
    inbound: {
      execute: async (input, next) => {
        const own = new AbortController();
        const { cancellationSignal: temporals } = context;
        temporals.addEventListener('abort', () => own.abort(temporals.reason));
        if (temporals.aborted || this.cancellation) own.abort(temporals.reason ?? this.cancellation);
        Object.assign(context, { cancellationSignal: own.signal });
        this.running.add(own);
        try {
          return await next(input);
        } finally {
          this.running.delete(own);
          this.lastEndedAt = Date.now();
        }
      },
    },
  });

  /** An activity that heeds this fails, and Temporal gives it to another worker without waiting for a time-out. */
  cancel(): void {
    this.cancellation = new CancelledFailure('WORKER_SHUTDOWN');
    for (const activity of this.running) activity.abort(this.cancellation);
  }

  /** Resolves once none has run for this long, counted from now at the earliest. */
  async idleFor(millis: number): Promise<void> {
    const began = Date.now();
    while (this.running.size > 0 || Date.now() - Math.max(began, this.lastEndedAt) < millis) await sleep(POLL_MS);
  }
}
