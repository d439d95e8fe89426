import type { Cause } from '../domain/summaries.js';

/** Collects what has happened since a workflow's last step or round, for the summary of the next. */
export class Causes {
  private readonly causes = new Set<Cause>();

  add(...causes: Cause[]): void {
    for (const cause of causes) this.causes.add(cause);
  }

  take(): Cause[] {
    const taken = [...this.causes];
    this.causes.clear();
    return taken;
  }
}
