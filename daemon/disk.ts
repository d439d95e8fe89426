/** What the daemon keeps on disk. It is the machine's memory of what has been started, and outlives every process. */
import { join } from 'node:path';
import { lastingSecret, privateFolder } from '../runtime/files.js';

export interface Disk {
  /** Tells this disk from a wiped or a different one that answers to the same machine name. */
  id: string;
  lockFile: string;
  ticketsFolder: string;
  /** Skills for every Ticket on this machine. */
  skillsFolder: string;
  ticketFolder(ticket: string): string;
  callsFolder(ticket: string): string;
}

export function openDisk(home: string): Disk {
  const ticketsFolder = privateFolder(join(home, 'tickets'));
  return {
    id: lastingSecret(join(ticketsFolder, '.disk-id')).slice(0, 16),
    lockFile: join(ticketsFolder, '.daemon.lock'),
    ticketsFolder,
    skillsFolder: join(home, 'skills'),
    ticketFolder: (ticket) => join(ticketsFolder, ticket),
    callsFolder: (ticket) => join(ticketsFolder, ticket, 'calls'),
  };
}
