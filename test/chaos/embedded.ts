import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StartTopology } from './topology.js';

/** `super-agent start`, which restarts its own parts. */
export const startEmbedded: StartTopology = async (agent) => {
  await agent.start();
  return {
    ports: [agent.port],
    instances: (part) => agent.pidsOf(part).map((pid) => [pid]),
    async close(logs) {
      await agent.process.stop();
      cpSync(join(agent.home, 'logs'), logs, { recursive: true });
      writeFileSync(join(logs, 'start.log'), agent.process.output);
    },
  };
};
