import {
  type Account,
  type Budget,
  budgetsOf,
  type CallTokens,
  limitReached,
  type Overrun,
  shareOf,
  shareReached,
  type Spending,
  type Tokens,
} from '../../domain/models/budgets.js';
import type { Settings } from '../../domain/settings/settings.js';
import { startOfDay } from '../../domain/time.js';
import { only, type Session } from '../sql.js';

export interface Usage extends CallTokens {
  model: string;
  estimated: boolean;
  durationMs: number;
}

/** The name under which the day's budget is renewed. A Ticket's budget goes by the Ticket's id. */
export const DAY = 'day';

export function usageTable({ sql }: Session) {
  async function spent(since: Date, speculative: boolean, ticket?: string): Promise<Spending> {
    const sums = ticket
      ? sql<Spending>`
        SELECT coalesce(sum(counted_tokens), 0) AS tokens, coalesce(sum(cost), 0) AS cost FROM usage
        WHERE ticket = ${ticket} AND at >= ${since} AND speculative >= ${speculative}`
      : sql<Spending>`
        SELECT coalesce(sum(counted_tokens), 0) AS tokens, coalesce(sum(cost), 0) AS cost FROM usage
        WHERE at >= ${since} AND speculative >= ${speculative}`;
    return only(await sums);
  }

  async function spentFor(person: string, since: Date): Promise<Spending> {
    return only(
      await sql<Spending>`
        SELECT coalesce(sum(counted_tokens), 0) AS tokens, coalesce(sum(cost), 0) AS cost FROM usage
        WHERE person = ${person} AND at >= ${since} AND NOT speculative`,
    );
  }

  async function countedSince(budget: string, earliest: Date): Promise<Date> {
    const [renewal] = await sql<{ at: Date }>`SELECT at FROM renewals WHERE budget = ${budget} AND at > ${earliest}`;
    return renewal?.at ?? earliest;
  }

  /** A person's own spending is read only once the day has come to its reserve. Speculation is nobody's own. */
  async function beyondShare(settings: Settings, account: Account, day: Budget, since: Date, all: Spending) {
    const { person, speculative } = account;
    if (person === undefined || speculative) return undefined;
    const share = shareOf(day, all, settings);
    return share && shareReached(day, share, await spentFor(person, since));
  }

  return {
    async record(conversation: string, account: Account, usage: Usage, { tokens, cost }: Spending) {
      const { ticket, person, speculative } = account;
      const { model, input, cached, output, estimated, durationMs } = usage;
      await sql`
        INSERT INTO usage VALUES (${conversation}, ${ticket}, ${speculative}, ${model}, ${input}, ${cached}, ${output},
                                  ${tokens}, ${cost}, ${estimated}, ${durationMs}, now(), ${person})`;
    },

    /** The usage of a Ticket with its subagents, or of one subagent. */
    async total(id: string): Promise<Tokens & Spending & { calls: number }> {
      return only(
        await sql<Tokens & Spending & { calls: number }>`
          SELECT count(*) AS calls, coalesce(sum(input_tokens), 0) AS input, coalesce(sum(cached_tokens), 0) AS cached,
                 coalesce(sum(output_tokens), 0) AS output, coalesce(sum(counted_tokens), 0) AS tokens,
                 coalesce(sum(cost), 0) AS cost
          FROM usage WHERE ticket = ${id} OR conversation = ${id}`,
      );
    },

    today: ({ timezone }: Settings) => spent(startOfDay(timezone), false),

    /** When the count of the day's budget began: at midnight, or when an owner last allowed more. */
    dayBegan: ({ timezone }: Settings) => countedSince(DAY, startOfDay(timezone)),

    /** The first of the account's budgets that is used up. */
    async overrun(settings: Settings, account: Account = { speculative: false }): Promise<Overrun | undefined> {
      for (const budget of budgetsOf(settings, account)) {
        const ticket = budget.period === 'ticket' ? account.ticket : undefined;
        const start = ticket ? new Date(0) : startOfDay(settings.timezone);
        // `continue` renews only the budgets for work that people asked for.
        const since = budget.speculative || budget.peer ? start : await countedSince(ticket ?? DAY, start);
        const used = budget.peer ? await spentFor(budget.peer, since) : await spent(since, budget.speculative, ticket);
        const limit = limitReached(budget, used);
        if (limit) return { ...budget, limit, since };
        const isCommon = !ticket && !budget.peer;
        const shared = isCommon && (await beyondShare(settings, account, budget, since, used));
        if (shared) return { ...budget, limit: shared, since, reserved: true };
      }
      return undefined;
    },

    async renew(budget: string): Promise<void> {
      await sql`INSERT INTO renewals VALUES (${budget}) ON CONFLICT (budget) DO UPDATE SET at = now()`;
    },
  };
}
