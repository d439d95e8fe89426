import type { Principal } from '../domain/machines/machines.js';
import type { Disk } from './disk.js';
import type { Policy } from './policy/file.js';
import type { Workdir } from './workdir.js';

/** A Ticket that has been let in on this machine: whom it works for, where, and under what policy. */
export interface TicketContext {
  disk: Disk;
  policy: Policy;
  ticket: string;
  workdir: Workdir;
  who: Principal;
}
