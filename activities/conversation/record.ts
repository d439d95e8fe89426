import { type Account, budgetsOf, spendingOf } from '../../domain/models/budgets.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { tellOperator } from '../../runtime/part.js';
import type { Database } from '../../store/database.js';
import type { Usage } from '../../store/models/usage.js';
import { isFinal, ModelError } from '../model/errors.js';

const unpriced = new Set<string>();

function warnOfMissingPrice(model: string): void {
  if (unpriced.has(model)) return;
  unpriced.add(model);
  tellOperator(
    `The limits in money do not hold for "${model}", which has no price; give it one under models.profiles.`,
  );
}

/** Makes a model call, and stores how it went. That is apart from its step, because tokens are spent even if that is never stored. */
export async function onRecord<T extends { usage: Usage }>(
  db: Database<'usage' | 'measures' | 'outages'>,
  { role, conversation, account }: { role: string; conversation: string; account: Account },
  endpoint: Endpoint,
  settings: Settings,
  call: () => Promise<T>,
): Promise<T> {
  const model = `${endpoint.model ?? 'no model'} at ${new URL(endpoint.baseUrl).host}`;

  const answer = await call().catch(async (error: unknown) => {
    if (!(error instanceof ModelError)) throw error;
    await db.transaction(async (tx) => {
      await tx.measures.observe(['model_errors_total', [role, error.fault], 1]);
      if (!isFinal(error)) await tx.outages.note(model, error.fault, error.message, error.retryAfterMs);
    });
    throw error;
  });

  const { usage } = answer;
  if (usage.cost === undefined && budgetsOf(settings, account).some(({ cost }) => cost))
    warnOfMissingPrice(usage.model);
  const spending = spendingOf(usage);
  await db.transaction(async (tx) => {
    await tx.usage.record(conversation, account, usage, spending);
    await tx.outages.end(model);
    await tx.measures.observe(
      ['model_call_seconds', [role], usage.durationMs / 1000],
      ['tokens_total', [role, 'input'], usage.input],
      ['tokens_total', [role, 'cached'], usage.cached],
      ['tokens_total', [role, 'output'], usage.output],
      ['cost_total', [role], spending.cost],
    );
  });
  return answer;
}
