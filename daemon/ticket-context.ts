import type { Principal } from '../domain/machines/machines.js';
import type { Disk } from './disk.js';
import type { Policy } from './policy/file.js';
import type { Workdir } from './workdir.js';

/** What a call works with once the policy has allowed it: the Ticket, whom it works for, its folder and that policy. */
export interface TicketContext {
  disk: Disk;
  policy: Policy;
  ticket: string;
  workdir: Workdir;
  who: Principal;
}
