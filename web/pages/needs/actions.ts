import { toast } from '../../components/toasts';
import { request } from '../../data/client';
import { refresh } from '../../data/queries';
import type { Need } from '../../data/types';

export type Reported = Extract<Need, { report: unknown }>;

/** Naming the report keeps a newer one, which the person has not read, from being accepted with it. */
export async function accept(needs: Reported[], words: string): Promise<void> {
  for (const { id, report } of needs)
    await request('POST', `/tickets/${id}/acceptance`, { report: report ?? undefined });
  toast(words, {
    async undo() {
      for (const { id } of needs) await request('DELETE', `/tickets/${id}/acceptance`);
      await refresh();
    },
  });
}

export const writeTo = (ticket: string) => (text: string, id: string) =>
  request('POST', `/tickets/${ticket}/messages`, { text, id });

/** One of the words that need no model, such as "send". Its answer comes in the chat. */
export const say = (text: string) => request('POST', '/messages', { text });
