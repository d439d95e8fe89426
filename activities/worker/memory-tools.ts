import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import { isId } from '../../domain/ids.js';
import { renderCards } from '../../domain/models/transcript.js';
import { mayFlow } from '../../domain/people/access.js';
import { nameOf } from '../../domain/people/people.js';
import type { AnswerSource } from '../../domain/tickets/loop.js';
import { defineTool, type Tool } from '../conversation/tools.js';
import { citedMemory, fact, remember as keep } from '../memories.js';
import { recall as recallTool } from '../recall/index.js';
import { lookupForWorker } from '../recall/lookup.js';
import { recallFile } from './attachments.js';
import type { ToolContext } from './tool-context.js';

const MAX_PER_TICKET = 10;

export const recall: Tool<ToolContext, AnswerSource> = {
  definition: recallTool.definition,
  async run(args, { tx, ticket, settings, recallTokens }) {
    const id = z.object({ id: z.string().trim() }).safeParse(args).data?.id;
    if (id?.startsWith('file_')) return { text: renderCards([await recallFile(tx, ticket, id)]) };
    const text = await recallTool.run(args, { ...(await lookupForWorker(tx, settings, ticket)), recallTokens });
    return { text, images: id?.startsWith('img_') ? [id] : undefined };
  },
};

/** A Worker reads what strangers wrote, so it may neither overrule a person nor speak under a person's name. */
export const remember = defineTool(
  'remember',
  'Keep a hard-won fact that later tasks will need and that the repository does not tell.',
  z.object({
    fact: fact.describe('One sentence that stands on its own, and names its project.'),
    replaces: z.string().max(100).optional().describe('The mem_ that it supersedes.'),
  }),
  async ({ fact, replaces: id }, { tx, ticket, settings }: ToolContext) => {
    if (ticket.speculative) throw new Refusal('work that nobody asked for leaves no memories');
    const lookup = await lookupForWorker(tx, settings, ticket);
    const replaces = id ? await citedMemory(lookup, id) : undefined;
    if (replaces && !isId('tkt', replaces.author)) {
      throw new Refusal(
        `${nameOf(settings, replaces.author)} said that, and only people can change it. Say in your report that it is outdated`,
      );
    }
    if (replaces && !mayFlow(ticket, { chat: replaces.privateTo }))
      throw new Refusal(`${replaces.id} is the team's, and this Ticket is private. Leave "replaces" out`);
    const own = await tx.memories.list({ reader: lookup.reader, author: ticket.id, limit: MAX_PER_TICKET });
    if (own.length === MAX_PER_TICKET) throw new Refusal(`a Ticket leaves at most ${MAX_PER_TICKET} memories`);
    const source = await tx.triggers.get(ticket.mandate.trigger);
    return { text: `Remembered as ${await keep(lookup, { text: fact, author: ticket.id, source, replaces })}.` };
  },
);
