import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../support/agent.js';
import { scratch } from '../support/files.js';
import { until } from '../support/wait.js';
import type { Call } from './call.js';
import type { Space } from './organisation.js';
import type { Part } from './plan.js';
import { keepRunning } from './restarts.js';
import type { Topology } from './topology.js';

/** Only the first space has the local machine, so the other joins one. Its daemon is killed like the local one. */
export class JoinedMachine {
  private daemon?: ReturnType<typeof keepRunning>;

  constructor(
    private readonly agent: Agent,
    private readonly topology: Topology,
  ) {}

  async join(call: Call, space: Space, workspace: string): Promise<void> {
    const path = `/v1/machines?space=${space}`;
    const asking = { method: 'POST', body: JSON.stringify({ name: 'joined', shared: true }) };
    const { token } = await until('an invitation', () => call<{ token: string }>(path, asking));
    const env = { SUPER_AGENT_HOME: scratch(), SUPER_AGENT_GATEWAY_URL: this.topology.gatewayUrl };
    const args = ['daemon', '--join', token, '--sandbox', 'off', '--workspace', workspace];
    this.daemon = keepRunning(() => this.agent.spawn(args, env));
    await until(
      'the machine to be online',
      async () => (await call<{ items: { state: string }[] }>(path))?.items[0]?.state === 'online',
    );
  }

  /** The topology's instances of the part, with this daemon among them. */
  instances(part: Part): number[][] {
    const own = part === 'daemon' ? (this.daemon?.pids() ?? []) : [];
    return [...this.topology.instances(part), ...own.map((pid) => [pid])];
  }

  async close(logs: string): Promise<void> {
    if (this.daemon) writeFileSync(join(logs, 'joined-daemon.log'), await this.daemon.stop());
  }
}
