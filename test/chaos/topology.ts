import type { Agent } from '../support/agent.js';
import type { Part } from './plan.js';

/** A running system, whose parts come back by themselves when they are killed. */
export interface Topology {
  /** Those of its APIs. */
  ports: number[];
  /** Where daemons reach the gateways, if that is not the address in an invitation. */
  gatewayUrl?: string;
  /** For each of the part's instances that is alive, the processes that make it up. */
  instances(part: Part): number[][];
  /** Leaves each part's log in the folder. */
  close(logs: string): Promise<void>;
}

export type StartTopology = (agent: Agent) => Promise<Topology>;
