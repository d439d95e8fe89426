import { Unavailable } from '../../domain/errors.js';

/** After a service has failed or asked for a pause, further requests fail at once, and so hold nothing up. */
export class Cooldowns {
  private readonly byKey = new Map<string | undefined, { until: number; why: string }>();

  /** The cooldown lasts as long as the error says. With a key, only requests under that key are affected. */
  begin(error: Unavailable, key?: string): Unavailable {
    this.byKey.set(key, { why: error.message, until: Date.now() + (error.retryAfterMs ?? 0) });
    return error;
  }

  /** Throws Unavailable while a cooldown lasts. */
  requireOver(key?: string): void {
    const cooldown = this.byKey.get(key);
    if (cooldown && cooldown.until > Date.now()) throw new Unavailable(cooldown.why, cooldown.until - Date.now());
  }
}
