/** Guests' candidates never reach the Router. A call with no tools judges them, and only its closed verdict is used. */
import { z } from 'zod';
import { reposFor } from '../../domain/forge/forge.js';
import { serves, takesRepo } from '../../domain/machines/machines.js';
import { place } from '../../domain/machines/placement.js';
import { recipientOf } from '../../domain/messages/channels.js';
import { inContext } from '../../domain/messages/contexts.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import { CANDIDATES, JUDGE } from '../../domain/messages/triggers.js';
import { activePolicies } from '../../domain/settings/policies.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import type { Database } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import { listPolicies, systemPrompt } from '../conversation/prompts.js';
import type { Turn, TurnOptions } from '../conversation/turn.js';
import { ModelError } from '../model/errors.js';
import { MAX_CONTEXT_TOKENS } from './round.js';
import { speculate } from './speculation.js';
import type { RouterTables } from './tables.js';

const answer = z.object({ verdicts: z.array(z.object({ trigger: z.string(), policy: z.string().nullish() })) });

export function judgeOptions(endpoint: Endpoint, settings: Settings, context: string, recipient?: string): TurnOptions {
  const system = systemPrompt('judge', settings, {
    Policies: listPolicies(activePolicies(settings, { guests: true, recipient })),
  });
  return {
    role: 'router',
    conversation: inContext(JUDGE, context),
    account: { speculative: true },
    startsEmpty: true,
    endpoint,
    system,
    tools: [],
    maxContextTokens: MAX_CONTEXT_TOKENS,
  };
}

/** Models like to wrap their JSON in a sentence or a fence. */
function readVerdicts(content: string) {
  try {
    return answer.parse(JSON.parse(content.slice(content.indexOf('{'), content.lastIndexOf('}') + 1))).verdicts;
  } catch {
    throw new ModelError('rejected', "The judge's answer held no verdicts.");
  }
}

export async function judgeGuests(db: Database<RouterTables>, turn: Turn, batch: Delivery[]): Promise<void> {
  const verdicts = readVerdicts((await turn.respond()).content);
  await db.transaction(async (tx) => {
    await turn.commit(tx);
    await tx.measures.observe(['batch_size', [CANDIDATES], batch.length]);
    const settings = await tx.settings.current();
    const guest = { person: 'a guest', name: 'a guest', origin: 'guest' } as const;
    const offers = (await tx.machines.offers(settings)).filter((machine) => serves(machine, guest));

    for (const trigger of await tx.deliveries.take(CANDIDATES, batch)) {
      const verdict = verdicts.find((each) => each.trigger === trigger.id)?.policy;
      const recipient = recipientOf(trigger);
      const policy = activePolicies(settings, { guests: true, recipient }).find(({ name }) => name === verdict);
      const { open, own } = reposFor(settings, guest, await tx.threads.get(trigger.thread));
      const taking = offers.filter((machine) => open.every((repo) => takesRepo(machine, repo)));
      const placement = taking.length > 0 && !recipient ? place(taking, guest, {}, { open, own }) : undefined;
      // The goal is the policy's prompt, so that no guest's words get into it.
      const outcome: Outcome = policy
        ? await speculate(tx, settings, trigger, policy, { goal: policy.prompt, placement })
        : { kind: 'noPolicy' };
      await tx.triggers.record(trigger.id, outcome);
    }
  });
}
