/** Every public route. The gateway's are between a server and its daemons, and are not among them. */
import { ACCESS_API } from './access.js';
import { BOARD } from './board.js';
import { FILES } from './files.js';
import { MACHINES } from './machines.js';
import { MEMORY } from './memory.js';
import { MESSAGES } from './messages.js';
import { NEEDS } from './needs.js';
import type { Operation } from './operation.js';
import { PEERS } from './peers.js';
import { PEOPLE } from './people.js';
import { PREVIEWS_API } from './previews.js';
import { SETTINGS } from './settings.js';
import { SETUP } from './setup.js';
import { SHARING } from './sharing.js';
import { SPACES } from './spaces.js';
import { STEERING } from './steering.js';
import { SYSTEM } from './system.js';
import { TICKETS } from './tickets.js';
import { TRIGGERS } from './triggers.js';
import { WATCHDOG_API } from './watchdog.js';
import { WEBHOOKS } from './webhooks.js';
import { WORK } from './work.js';

export const OPERATIONS_BY_TOPIC: Record<string, Record<string, Operation>> = {
  Messages: MESSAGES,
  Files: FILES,
  Triggers: TRIGGERS,
  Tickets: { ...TICKETS, ...STEERING, ...SHARING, ...WORK, ...PREVIEWS_API },
  Memory: MEMORY,
  Machines: MACHINES,
  Settings: SETTINGS,
  Access: { ...PEOPLE, ...SPACES, ...ACCESS_API },
  Dashboard: { ...NEEDS, ...BOARD },
  Watchdog: WATCHDOG_API,
  'First run': SETUP,
  System: SYSTEM,
  Peers: PEERS,
  Webhooks: WEBHOOKS,
};
