import { CancellationScope, condition, continueAsNew, isCancellation, setHandler } from '@temporalio/workflow';
import { historyIsLong, server, wakeSignal } from './shared.js';

/** An answer that comes early is heard at once, through a stream. After this many streams, timers take over. */
const MAX_STREAMS = 10;

/** Carries one ask to a peer: it sends the message, looks at the task less and less often, and cancels it after a stop. */
export async function peerCall(job: string, streams = 0): Promise<void> {
  let woken = true;
  let following: CancellationScope | undefined;
  setHandler(wakeSignal, () => {
    woken = true;
    following?.cancel();
  });

  /** Returns false if the peer gave no stream. */
  async function follow(): Promise<boolean> {
    following = new CancellationScope();
    try {
      return await following.run(() => server.followAsk(job));
    } catch (error) {
      if (isCancellation(error) && !CancellationScope.current().consideredCancelled) return true;
      throw error;
    } finally {
      following = undefined;
    }
  }

  for (let isOpen = true; woken || isOpen;) {
    if (historyIsLong()) await continueAsNew<typeof peerCall>(job, streams);
    woken = false;
    // A stop does not cancel this activity: only a send that returns gives the id of the task to cancel.
    const next = await server.tendAsk(job);
    isOpen = next !== null;
    if (!next || woken) continue;
    if (next.canStream && streams++ < MAX_STREAMS && (await follow())) continue;
    await condition(() => woken, next.waitMs, { summary: 'Wait for the peer' });
  }
}
