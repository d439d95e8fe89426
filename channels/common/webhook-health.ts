import { messageOf } from '../../domain/errors.js';
import type { Switchboard } from '../channel.js';

/**
 * Shows a failed signature in the channel's health until a webhook passes again. Anyone can send a bad webhook, so the
 * health is written only when it changes.
 */
export function watchSignatures(name: string, switchboard: Switchboard) {
  let last: string | null = null;
  return async <T>(verify: () => T | Promise<T>): Promise<T> => {
    let problem: string | null = null;
    try {
      return await verify();
    } catch (error) {
      problem = `The last webhook was refused. ${messageOf(error)}`;
      throw error;
    } finally {
      if (!problem !== !last) await switchboard.setHealth(name, (last = problem));
    }
  };
}
