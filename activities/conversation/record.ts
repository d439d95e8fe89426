import { createHash } from 'node:crypto';
import { type Account, budgetsOf, spendingOf } from '../../domain/models/budgets.js';
import { profileOf, type Settings } from '../../domain/settings/settings.js';
import { embeddedDisk, isDiskFull } from '../../runtime/disk-space.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { tellOperator } from '../../runtime/part.js';
import type { Database } from '../../store/database.js';
import type { Usage } from '../../store/models/usage.js';
import { DiskFull } from '../../store/sql.js';
import { isFinal, ModelError } from '../model/errors.js';
import { targetOf } from '../model/prompt.js';

const unpriced = new Set<string>();

function warnOfMissingPrice(model: string): void {
  if (unpriced.has(model)) return;
  unpriced.add(model);
  tellOperator(
    `The limits in money do not hold for "${model}", which has no price; give it one under models.profiles.`,
  );
}

/** A provider limits a model for one account, so a wait holds for all who call it with that API key, and for no other. */
function waitKeyOf(endpoint: Endpoint, settings: Settings): string {
  const { baseUrl, apiKey } = targetOf(endpoint, profileOf(settings, endpoint.model)).endpoint;
  return createHash('sha256')
    .update(JSON.stringify([new URL(baseUrl).host, endpoint.model, apiKey]))
    .digest('base64url');
}

/**
 * Makes a model call unless its provider has asked to wait, and stores how it went. The usage is stored apart from the
 * step, because the tokens are spent even if the step is never stored.
 */
export async function callAndRecord<T extends { usage: Usage }>(
  db: Database<'usage' | 'measures' | 'outages'>,
  { role, conversation, account }: { role: string; conversation: string; account: Account },
  endpoint: Endpoint,
  settings: Settings,
  call: () => Promise<T>,
): Promise<T> {
  const model = `${endpoint.model ?? 'no model'} at ${new URL(endpoint.baseUrl).host}`;
  const waitKey = waitKeyOf(endpoint, settings);

  const wait = await db.read.outages.waitOf(waitKey);
  if (wait) throw new ModelError('busy', wait.problem, wait.leftMs);
  // An answer that cannot be stored would be paid for again at every retry.
  if (embeddedDisk(isDiskFull)) throw new DiskFull();

  const answer = await call().catch(async (error: unknown) => {
    if (!(error instanceof ModelError)) throw error;
    await db.transaction(async (tx) => {
      await tx.measures.observe(['model_errors_total', [role, error.fault], 1]);
      if (isFinal(error)) return;
      // A used-up quota is a fault of the set-up, but may also come with a time to wait.
      const waitMs = error.failure?.retryAfterMs;
      await tx.outages.note(model, error.fault, error.message, waitMs);
      if (waitMs) await tx.outages.beginWait(waitKey, error.message, waitMs);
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
