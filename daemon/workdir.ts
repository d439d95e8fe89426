import { join } from 'node:path';
import type { Place } from '../domain/calls/results.js';
import { readRecord, writeRecord } from '../runtime/files.js';
import type { Disk } from './disk.js';
import type { Clone } from './repository/clone.js';

/** The daemon's record of the folder in which a Ticket works. It is stored as site.json. */
export interface Workdir {
  type: Place['type'];
  folder: string;
  clone?: Clone;
  /** What the Worker must know of its clone. */
  notes?: string[];
  /** The folder's files were cleaned up. They are made again if the Ticket resumes. */
  cleaned?: boolean;
}

const recordFile = (disk: Disk, ticket: string) => join(disk.ticketFolder(ticket), 'site.json');

export const findWorkdir = (disk: Disk, ticket: string): Workdir | undefined =>
  readRecord<Workdir>(recordFile(disk, ticket));

export const saveWorkdir = (disk: Disk, ticket: string, workdir: Workdir): void =>
  writeRecord(recordFile(disk, ticket), workdir);
