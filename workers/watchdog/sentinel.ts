/** The one loop that runs on a timer of its own, because it watches Temporal and the database themselves. */
import { minute } from '../../activities/cards.js';
import { pingMs } from '../../activities/watchdog/checks/outside.js';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pTimeout, { TimeoutError } from 'p-timeout';
import type { Channel } from '../../channels/channel.js';
import { messageOf } from '../../domain/errors.js';

import { oneLine } from '../../domain/text.js';
import { patrolsStopped, storeDown } from '../../domain/watchdog/finding-texts.js';
import { isDiskNearlyFull } from '../../runtime/disk-space.js';
import type { Environment } from '../../runtime/environment.js';
import { finishBeforeExit } from '../../runtime/part.js';
import type { Spaces } from '../../store/database.js';
import { DiskFull } from '../../store/sql.js';
import { Alarms } from './alarms.js';
import { PatrolTimes } from './patrol-times.js';
import { keepSchedule, RETENTION_EVERY_MS } from './schedules.js';

const LONGEST_INTERVAL_MS = 10_000;
const PROBE_MS = 5000;
/** A check that comes this much later than planned means that the machine has slept. */
const SLEEP_MS = 30_000;

/** The time limit of a patrol. Without it, one that hangs would make the Schedule skip all later ones. */
const LONGEST_PATROL_MS = 600_000;

type StoreName = 'database' | 'temporal';

export class Sentinel {
  private readonly alarms: Alarms;
  private readonly silentSince = new Map<StoreName, number>();
  private steadySince = Date.now();
  private checkedAt = Date.now();
  private readonly patrols = new PatrolTimes();
  private scheduled = { every: null as number | null, since: 0 };

  constructor(
    private readonly env: Environment,
    private readonly stores: { temporal: Promise<Client>; db: Promise<{ spaces: Spaces }> },
    channels: Channel[],
  ) {
    this.alarms = new Alarms(env, channels);
  }

  steadyForMs(): number {
    this.noticeSleep();
    return this.silentSince.size > 0 ? 0 : Date.now() - this.steadySince;
  }

  watch(): Promise<never> {
    // The two loops are separate, so that a slow chat service delays no check.
    return Promise.race([this.every(() => this.check()), this.every(() => finishBeforeExit(this.alarms.raise()))]);
  }

  private async every(work: () => Promise<void>): Promise<never> {
    for (; ; await sleep(Math.min(this.alarms.settings.watchdog.patience / 3, LONGEST_INTERVAL_MS))) await work();
  }

  private noticeSleep(): void {
    if (Date.now() - this.checkedAt < LONGEST_INTERVAL_MS + SLEEP_MS) return;
    this.checkedAt = this.steadySince = Date.now();
    this.silentSince.clear();
  }

  private async check(): Promise<void> {
    this.noticeSleep();
    this.checkedAt = Date.now();
    await this.probe('database', async () => {
      const { spaces } = await this.stores.db;
      const db = spaces.first;
      // The probe writes, because a database whose disk is full still answers every read.
      await db.transaction((tx) => tx.incidents.probe());
      await this.alarms.exchange(db);
      await this.patrols.refresh(spaces);
    });
    await this.probe('temporal', async () => {
      const temporal = await this.stores.temporal;
      const { every } = this.alarms.settings.watchdog;
      const keepSchedules = async (space: string) => {
        await keepSchedule(temporal, space, 'watchdog', every, LONGEST_PATROL_MS + this.patrolWaitsMs());
        await keepSchedule(temporal, space, 'retention', RETENTION_EVERY_MS);
      };
      await temporal.withDeadline(Date.now() + PROBE_MS, () => Promise.all(this.patrols.spaces.map(keepSchedules)));
      if (every !== this.scheduled.every) this.scheduled = { every, since: Date.now() };
    });
    this.watchPatrols();
  }

  /** A patrol may wait once for the parts to catch up, once for the Temporal worker and once for the API. */
  private patrolWaitsMs(): number {
    return 3 * pingMs(this.alarms.settings);
  }

  private watchPatrols(): void {
    const { every, since } = this.scheduled;
    const allowedMs = 2 * (every ?? Infinity) + this.patrolWaitsMs();
    const overdue = this.patrols.overdue(allowedMs);
    if (overdue.length === 0) return this.alarms.noteUp('patrols-stopped');
    if (Math.min(this.steadyForMs(), Date.now() - since) < allowedMs) return;
    this.alarms.noteDown({
      kind: 'patrols-stopped',
      subject: 'watchdog',
      words: patrolsStopped(overdue.filter((name) => name !== null)),
    });
  }

  private async probe(store: StoreName, use: () => Promise<void>): Promise<void> {
    const began = Date.now();
    try {
      await pTimeout(use(), { milliseconds: PROBE_MS, message: `no answer within ${PROBE_MS / 1000} s` });
      if (this.silentSince.delete(store)) this.steadySince = Date.now();
      // The alarm closes only once the store has been up for a while, so that one which comes and goes makes one
      // incident.
      if (Date.now() - this.steadySince >= this.alarms.settings.watchdog.patience) this.alarms.noteUp(`${store}-down`);
    } catch (error) {
      this.noticeSleep();
      const since = this.silentSince.get(store) ?? Math.max(began, this.steadySince);
      this.silentSince.set(store, since);
      if (Date.now() - since < this.alarms.settings.watchdog.patience) return;
      const isEmbedded = !this.env[store === 'database' ? 'DATABASE_URL' : 'TEMPORAL_ADDRESS'];
      const isFull = error instanceof DiskFull || (isEmbedded && isDiskNearlyFull(this.env.SUPER_AGENT_HOME));
      this.alarms.noteDown({
        kind: `${store}-down`,
        subject: store,
        words: storeDown(store, minute(new Date(since)), isFull),
        evidence: [oneLine(messageOf(error), 200)],
        // A restart cannot mend a full disk, nor a database that answers with an error, which may not even survive it.
        part: isEmbedded && !isFull && (error instanceof TimeoutError || store === 'temporal') ? store : undefined,
      });
    }
  }
}
