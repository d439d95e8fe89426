/** How a Worker chooses what reaches it. */
import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { defineTool } from '../conversation/tools.js';
import { lookupForWorker } from '../recall/lookup.js';
import type { ToolContext } from './tool-context.js';

const MAX_SUBSCRIPTIONS = 50;

const thread = z.object({ thread: z.string().max(100).describe('A thr_ id.') });

const subscribe = defineTool(
  'subscribe',
  'Get all further events of a Thread that bears on your task.',
  thread,
  async ({ thread }, { tx, ticket, settings }: ToolContext) => {
    const { reader } = await lookupForWorker(tx, settings, ticket);
    if (!(await tx.threads.find(thread, reader))) {
      throw new Refusal(`there is no Thread ${thread} that you may read`);
    }
    if ((await tx.subscriptions.of(ticket.id)).filter(({ active }) => active).length >= MAX_SUBSCRIPTIONS) {
      throw new Refusal(`you subscribe to ${MAX_SUBSCRIPTIONS} Threads already`);
    }
    await tx.subscriptions.add(ticket.id, thread, null);
    return { text: 'Subscribed. What was said before is there for recall.' };
  },
);

const unsubscribe = defineTool(
  'unsubscribe',
  "Stop getting a Thread's events. People who asked there still get your result.",
  thread,
  async ({ thread }, { tx, ticket }: ToolContext) => {
    if (!(await tx.subscriptions.end(ticket.id, thread))) throw new Refusal(`you do not subscribe to ${thread}`);
    return { text: 'Unsubscribed.' };
  },
);

const handBack = defineTool(
  'hand_back',
  'Return a message that is not about your task, so that someone else takes care of it.',
  z.object({ trigger: z.string().max(100).describe("The message's trg_ id."), why: z.string() }),
  async ({ trigger, why }, { tx, ticket, loop }: ToolContext) => {
    if ((await tx.inbox.of(trigger)).get(ticket.id) !== 'held') {
      throw new Refusal('only a message that reached you after your Mandate can be handed back, and only once');
    }
    await tx.lifecycle.handBack(ticket, trigger, oneLine(why, 200));
    loop.requests.owed = loop.requests.owed.filter((id) => id !== trigger);
    if (!loop.woken) return { text: 'Handed back. Carry on.' };
    loop.woken.unanswered = loop.woken.unanswered.filter((id) => id !== trigger);
    return { text: 'Handed back. If there is nothing else for you to do, end your turn without a report.' };
  },
);

export const threadTools = [subscribe, unsubscribe, handBack];
