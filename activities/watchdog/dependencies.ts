import type { Client } from '@temporalio/client';
import type { Channel } from '../../channels/channel.js';
import type { Wakeup } from '../../domain/workflows.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';

/** What the Watchdog's activities work with. */
export interface WatchdogDependencies {
  env: Environment;
  db: Database;
  temporal: Client;
  endpoint: Endpoint;
  channels: Channel[];
  wake: (wakeup: Wakeup) => void;
  /** How long this process has been awake with both stores answering. Until then, everything looks late. */
  steadyForMs: () => number;
}
