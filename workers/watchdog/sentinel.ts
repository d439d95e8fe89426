/** The one loop that runs on a timer of its own, because it watches Temporal and the database themselves. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pTimeout from 'p-timeout';
import type { Channel } from '../../channels/channel.js';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { Alarms, type StoreName } from './alarms.js';
import { keepSchedule, RETENTION_EVERY_MS } from './schedules.js';

const LONGEST_INTERVAL_MS = 10_000;
const PROBE_MS = 5000;
/** A look that comes this much later than planned means that the machine has slept. */
const SLEEP_MS = 30_000;

export class Sentinel {
  private readonly alarms: Alarms;
  private readonly silentSince = new Map<StoreName, number>();
  private steadySince = Date.now();
  private lookedAt = Date.now();

  constructor(
    env: Environment,
    private readonly stores: { temporal: Promise<Client>; db: Promise<Database> },
    channels: Channel[],
  ) {
    this.alarms = new Alarms(env, channels);
  }

  steadyForMs(): number {
    this.noticeSleep();
    return this.silentSince.size > 0 ? 0 : Date.now() - this.steadySince;
  }

  watch(): Promise<never> {
    // Apart, so that a slow chat service delays no look.
    return Promise.race([this.every(() => this.look()), this.every(() => this.alarms.raise())]);
  }

  private async every(work: () => Promise<void>): Promise<never> {
    for (; ; await sleep(Math.min(this.alarms.settings.watchdog.patience / 3, LONGEST_INTERVAL_MS))) await work();
  }

  private noticeSleep(): void {
    if (Date.now() - this.lookedAt < LONGEST_INTERVAL_MS + SLEEP_MS) return;
    this.lookedAt = this.steadySince = Date.now();
    this.silentSince.clear();
  }

  private async look(): Promise<void> {
    this.noticeSleep();
    this.lookedAt = Date.now();
    await this.probe('database', async () => this.alarms.exchange(await this.stores.db));
    await this.probe('temporal', async () => {
      const temporal = await this.stores.temporal;
      const { every, patience } = this.alarms.settings.watchdog;
      await temporal.withDeadline(Date.now() + PROBE_MS, async () => {
        // A patrol may wait once for the parts to catch up, once for the Temporal worker and once for the API.
        await keepSchedule(temporal, 'watchdog', every, patience * 3);
        await keepSchedule(temporal, 'retention', RETENTION_EVERY_MS);
      });
    });
  }

  private async probe(store: StoreName, use: () => Promise<void>): Promise<void> {
    const began = Date.now();
    try {
      await pTimeout(use(), { milliseconds: PROBE_MS, message: `no answer within ${PROBE_MS / 1000} s` });
      if (this.silentSince.delete(store)) this.steadySince = Date.now();
      this.alarms.noteUp(store);
    } catch (error) {
      this.noticeSleep();
      const since = this.silentSince.get(store) ?? Math.max(began, this.steadySince);
      this.silentSince.set(store, since);
      if (Date.now() - since >= this.alarms.settings.watchdog.patience)
        this.alarms.noteDown(store, new Date(since), oneLine(messageOf(error), 200));
    }
  }
}
