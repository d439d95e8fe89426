/**
 * The record that nothing but set-ups has acted in a Ticket's folders. Only such a Ticket shares or reuses a result. The
 * record is made with the folders, and any other call takes it away for good.
 */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ClaimedCall } from '../../domain/calls/calls.js';
import { isForOutsider } from '../../domain/machines/machines.js';
import { privateFolder, readRecord, writeRecord } from '../../runtime/files.js';
import type { Disk } from '../disk.js';
import { findWorkdir } from '../workdir.js';
import type { Plan } from './plan.js';

export interface Untouched {
  /** The entry that the Ticket's previous set-up built or reused. The next set-up builds on it. */
  after?: string;
  /** The set-up that is running, and whose result is to be kept. */
  building?: { job: string; since: number; plan: Plan };
  /** The paths that an unfinished reuse has begun to make. */
  unpacking?: string[];
  /** The Ticket has waited for another's build to run to its end, and does not wait for a second. */
  hasWaited?: boolean;
}

const recordFile = (disk: Disk, ticket: string) => join(disk.ticketFolder(ticket), 'untouched.json');

/** A person who takes a Ticket over works in its folder without any call, but leaves a snapshot. */
export const findUntouched = (disk: Disk, ticket: string): Untouched | undefined =>
  existsSync(disk.marksFolder(ticket)) ? undefined : readRecord<Untouched>(recordFile(disk, ticket));

export const saveUntouched = (disk: Disk, ticket: string, record: Untouched): void =>
  writeRecord(recordFile(disk, ticket), record);

export const markTouched = (disk: Disk, ticket: string): void => rmSync(recordFile(disk, ticket), { force: true });

/** To be called before any call is carried out. */
export function trackCall(disk: Disk, { ticket, input, for: who }: ClaimedCall): void {
  if (input.kind === 'bash' && input.setUp) return;
  if (input.kind !== 'prepare' || isForOutsider(who) || findWorkdir(disk, ticket)) return markTouched(disk, ticket);
  privateFolder(disk.ticketFolder(ticket));
  saveUntouched(disk, ticket, {});
}
