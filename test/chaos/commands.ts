import { existsSync, readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import { signalProcess } from '../../runtime/marked-processes.js';
import { scratch } from '../support/files.js';
import { allProcesses, descendants } from '../support/processes.js';
import type { Command } from './workload.js';

/** The commands of a run. The first thing that each does is to add a line to a file of its own. */
export class Commands {
  private readonly folder = scratch();

  /** The shell that sleeps has the file's path among its arguments, by which it can be told from any other process. */
  text({ name, seconds }: Command): string {
    const file = join(this.folder, name);
    return `echo $$ >> ${file}; sh -c 'sleep ${seconds}; true' ${file}; git commit --allow-empty -qm ${name}`;
  }

  starts({ name }: Command): number {
    const file = join(this.folder, name);
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').length - 1 : 0;
  }

  onStart(listener: () => void): { close(): void } {
    return watch(this.folder, (event) => event === 'change' && listener());
  }

  running(): { name: string; pid: number }[] {
    return allProcesses().flatMap(({ pid, command }) => {
      const name = command.split(`; true ${this.folder}/`)[1];
      return name ? { name, pid } : [];
    });
  }

  /** Jobs outlive the system, so a run that has gone wrong would leave them behind. */
  endAll(): void {
    for (const { pid } of this.running())
      for (const each of [pid, ...descendants(pid).map((child) => child.pid)]) signalProcess(each, 'SIGKILL');
  }
}
