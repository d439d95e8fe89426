import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cue } from './plan.js';

/** What the players of a run share: the cues, the count of faults, and the patience with which they wait. */
export class Stage {
  readonly cues = new EventEmitter<Record<Cue, []>>();
  /** Only faults that have really struck, by kind. */
  readonly landed: Record<string, number> = {};
  /** The stories in which someone awaits a reply. */
  readonly underWay = new Set<string>();
  /** Answers of the API that no fault excuses, such as a 500. */
  readonly surprises = new Set<string>();
  /** Those that Slack has yet to take. */
  slowPosts = 0;
  private progressedAt = Date.now();
  private over = false;

  constructor(private readonly patienceMs: number) {}

  land(fault: string): void {
    this.landed[fault] = (this.landed[fault] ?? 0) + 1;
  }

  progress(): void {
    this.progressedAt = Date.now();
  }

  /** Once nothing has got any further for the whole patience, every wait ends and the checker says what is missing. */
  get isOver(): boolean {
    return (this.over ||= Date.now() - this.progressedAt > this.patienceMs);
  }

  end(): void {
    this.over = true;
  }

  /** False if the run is over first. */
  async until(condition: () => unknown, everyMs = 250): Promise<boolean> {
    for (; !this.isOver; await sleep(everyMs)) {
      if (!(await condition())) continue;
      this.progress();
      return true;
    }
    return false;
  }
}
