/** The embedded Temporal holds nothing that the database does not, so a file that is damaged or gone is made again. */
import { existsSync, rmSync } from 'node:fs';
import { execa } from 'execa';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { databaseUrl } from '../../runtime/database-address.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { writeWhole } from '../../runtime/files.js';
import { built } from '../../runtime/installation.js';
import { waitFor } from '../../runtime/wait-for.js';
import type { PartHooks, Supervisor } from '../supervisor.js';
import { setAside, SQLITE_DAMAGE, temporalFile } from './temporal-file.js';

export class TemporalRecovery implements PartHooks {
  readonly advice: string;
  private readonly file: string;
  /** This file exists from when Temporal begins empty until the routines are restored, so a crash between loses none. */
  private readonly marker: string;
  private partsAreReady = false;

  constructor(
    private readonly env: Environment,
    private readonly supervisor: Supervisor,
    private readonly tell: (line: string) => void,
  ) {
    this.file = temporalFile(env);
    this.marker = inHome(env, 'temporal.rebuilding');
    this.advice = `If the cause is in ${this.file}, move that file away: it is rebuilt from the database.`;
  }

  async beforeStart(): Promise<void> {
    const damage = existsSync(this.file) && (await this.findDamage());
    if (damage)
      this.tell(
        `${this.file} is damaged (${damage}). It is set aside as ${setAside(this.file)}, and rebuilt from the database.`,
      );
    if (existsSync(this.file)) return;
    writeWhole(this.marker, '');
    // The Temporal worker starts the Router and the sweep as it starts, and they start the other workflows.
    if (this.partsAreReady) void this.supervisor.restart('worker').then(() => this.afterReady());
  }

  /** Temporal runs on after it has met a damaged page, and fails at it for ever. */
  isBroken(output: string): boolean {
    return SQLITE_DAMAGE.test(output);
  }

  /** Call this once all parts are ready. Routines are the one thing that the sweep takes Temporal to know already. */
  async afterReady(): Promise<void> {
    this.partsAreReady = true;
    if (!existsSync(this.marker)) return;
    try {
      const { resyncRoutines } = await import('../../store/routines/resync.js');
      await waitFor('the database', 'start again once it works', () => resyncRoutines(databaseUrl(this.env)));
      rmSync(this.marker, { force: true });
    } catch (error) {
      this.tell(`Reminders and routines are not restored yet. ${messageOf(error)}`);
    }
  }

  /** A file that cannot be checked is left to Temporal. */
  private async findDamage(): Promise<string | undefined> {
    const command = ['--liftoff-only', built('cli/check-temporal-file.js'), this.file];
    const { failed, stdout, stderr } = await execa(process.execPath, command, { reject: false });
    if (!failed) return stdout;
    this.tell(`Could not check ${this.file} (${oneLine(stderr, 200)}).`);
    return undefined;
  }
}
