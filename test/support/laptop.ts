/** A second machine: a daemon with a user's home of its own, joined as people join one. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { openDisk } from '../../daemon/disk.js';
import { Job } from '../../daemon/jobs/job.js';
import type { Credential } from '../../domain/machines/gateway.js';
import { readRecord, writeRecord } from '../../runtime/files.js';
import { Agent } from './agent.js';
import { scratch } from './files.js';
import { BIN, NODE, Process, type Variables } from './processes.js';
import { Task } from './task.js';
import { until } from './wait.js';

let laptops = 0;

export class Laptop {
  readonly name = `laptop-${++laptops}`;
  readonly user = scratch();
  readonly home = join(this.user, '.super-agent');
  process?: Process;

  constructor(
    private readonly agent: Agent,
    private readonly policy: object = {},
    private readonly env: Variables = {},
  ) {
    mkdirSync(this.home);
    this.setPolicy();
  }

  /** Sets its policy to the one that it started with, and these changes. */
  setPolicy(changes: object = {}): void {
    writeRecord(join(this.home, 'policy.yaml'), { sandbox: 'off', ...this.policy, ...changes });
  }

  get credential(): Credential {
    return readRecord<Credential>(join(this.home, 'machine', 'credential.json'))!;
  }

  spawn(...args: string[]): Process {
    const env = { PATH: process.env.PATH, HOME: this.user, ...this.env };
    return new Process([...NODE, BIN, ...args], { cwd: this.user, env });
  }

  async cli(...args: string[]): Promise<{ code: number | null; output: string }> {
    const command = this.spawn(...args);
    return { code: await command.exited, output: command.output };
  }

  /** Returns its join token. */
  async invite(more: object = {}): Promise<string> {
    return (await this.agent.api<{ token: string }>('POST', '/machines', { name: this.name, ...more })).token;
  }

  async start(...args: string[]): Promise<this> {
    this.process = this.spawn('daemon', ...args);
    await this.process.printed('is online');
    return this;
  }

  async join(more: object = {}): Promise<this> {
    return this.start('--join', await this.invite(more));
  }

  task(text: string, more: object = {}): Promise<Task> {
    return this.agent.task(text, more, { machine: this.name });
  }

  becomes(state: string): Promise<unknown> {
    return until(`${this.name} to be ${state}`, async () =>
      (await this.agent.list<{ name: string; state: string }>('/machines')).find(
        (each) => each.name === this.name && each.state === state,
      ),
    );
  }

  async close(): Promise<void> {
    await this.agent.request(`/v1/machines/${this.name}`, { method: 'DELETE' });
    await this.process?.stop('SIGKILL');
    await Job.stopAll(openDisk(this.home), 'shutdown');
  }
}

/** A laptop for each test that asks for one, not yet joined. Its sandbox is off unless its policy says otherwise. */
export function useLaptops(agent: Agent): (policy?: object, env?: Variables) => Laptop {
  const made: Laptop[] = [];
  afterEach(() => Promise.all(made.splice(0).map((laptop) => laptop.close())));
  return (policy, env) => {
    const laptop = new Laptop(agent, policy, env);
    made.push(laptop);
    return laptop;
  };
}
