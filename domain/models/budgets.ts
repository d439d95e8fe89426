/** Hard limits on what model calls may use. */
import type { Words } from '../language.js';
import { peerWithId } from '../peers/peers.js';
import { membersOf } from '../people/people.js';
import type { Price, Settings } from '../settings/settings.js';
import { count } from '../text.js';

export interface Tokens {
  /** The input tokens, including the cached ones. */
  input: number;
  cached: number;
  output: number;
}

/** What one call has used. */
export interface CallTokens extends Tokens {
  /** The part of the input that was written to the provider's cache, which some charge more for. */
  written?: number;
  /** The cost according to the provider's bill or the model's price, if either is known. */
  cost?: number;
}

export interface Spending {
  tokens: number;
  cost: number;
}

/** Who pays for a call. A subagent's calls are its Ticket's. */
export interface Account {
  ticket?: string;
  /** Whom the call is for: a Ticket's principal, or the person or peer whose own Router makes it. */
  person?: string;
  speculative: boolean;
}

/** The team's Router works for nobody in particular. */
export const accountOfChat = (chat: string | null): Account => ({ person: chat ?? undefined, speculative: false });

export type Period = 'ticket' | 'day';

export interface Budget {
  period: Period;
  /** Only speculative work counts against the budget. */
  speculative: boolean;
  /** Only this peer's calls count against the budget. */
  peer?: string;
  tokens: number;
  cost?: number;
}

export interface Overrun extends Budget {
  /** The limit that was reached, in words. */
  limit: Words;
  /** When the count began, which tells one overrun from the next. */
  since: Date;
  /** The budget is not used up, but its rest is kept for other people. */
  reserved?: true;
}

const CACHED_SHARE = 0.1;
const WRITTEN_SHARE = 1.25;
const SPECULATION_SHARE = 0.1;
export const PRICED_PER = 1_000_000;

export function costOf({ input, cached, written = 0, output }: CallTokens, price: Price): number {
  const { cached: readPrice = price.input * CACHED_SHARE, cacheWrite = price.input * WRITTEN_SHARE } = price;
  const fresh = Math.max(0, input - cached - written);
  return (fresh * price.input + cached * readPrice + written * cacheWrite + output * price.output) / PRICED_PER;
}

export function spendingOf({ input, cached, output, cost = 0 }: CallTokens): Spending {
  return { tokens: Math.ceil(Math.max(0, input - cached) + cached * CACHED_SHARE + output), cost };
}

function budgetOfPeer(settings: Settings, peer: string | undefined): Budget[] {
  const { dailyTokens, dailyCost: cost } = peerWithId(settings, peer ?? null) ?? {};
  if (dailyTokens === undefined && cost === undefined) return [];
  return [{ period: 'day', speculative: false, peer, tokens: dailyTokens ?? Infinity, cost }];
}

/** Every budget that a call must be within. Speculation has smaller ones of its own, and counts towards the day too. */
export function budgetsOf(settings: Settings, { ticket, person, speculative }: Account): Budget[] {
  const { limits, speculation } = settings;
  const usual: Budget[] = [
    ...budgetOfPeer(settings, person),
    { period: 'day', speculative: false, tokens: limits.dailyTokens, cost: limits.dailyCost },
    { period: 'ticket', speculative: false, tokens: limits.ticketTokens, cost: limits.ticketCost },
  ];
  const own = usual.map(({ period, tokens, cost }): Budget => ({
    period,
    speculative: true,
    tokens: speculation[period === 'day' ? 'dailyTokens' : 'ticketTokens'] ?? Math.ceil(tokens * SPECULATION_SHARE),
    cost: speculation[period === 'day' ? 'dailyCost' : 'ticketCost'] ?? (cost && cost * SPECULATION_SHARE),
  }));
  return [...(speculative ? own : []), ...usual].filter(({ period }) => period === 'day' || ticket !== undefined);
}

/** Prices name no currency, so neither does this. */
export const amount = (cost: number): string =>
  cost.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 6 });

const inTokens = (tokens: number): Words => ({
  en: count(tokens, 'token'),
  zh: `${tokens.toLocaleString('en-US')} token`,
});

const inMoney = (cost: number): Words => ({ en: `${amount(cost)} in model costs`, zh: `模型费用 ${amount(cost)}` });

export function limitReached({ tokens, cost }: Budget, spent: Spending): Words | undefined {
  if (spent.tokens >= tokens) return inTokens(tokens);
  return cost === undefined || spent.cost < cost ? undefined : inMoney(cost);
}

const partOf = (budget: Budget, part: number): Budget => ({
  ...budget,
  tokens: budget.tokens * part,
  cost: budget.cost && budget.cost * part,
});

/**
 * Once the team's spending has reached the day's reserve, this is the equal share within which a person must be to go on.
 * Only the limits whose reserve has been reached hold in it.
 */
export function shareOf(day: Budget, spent: Spending, settings: Settings): Budget | undefined {
  const members = membersOf(settings).length;
  const { dailyReserve } = settings.limits;
  const [free, share] = [partOf(day, 1 - dailyReserve), partOf(day, 1 / members)];
  if (members < 2 || !limitReached(free, spent)) return undefined;
  return {
    ...share,
    tokens: spent.tokens >= free.tokens ? share.tokens : Infinity,
    cost: spent.cost >= (free.cost ?? Infinity) ? share.cost : undefined,
  };
}

/** The day's limit in words, if this spending has reached a person's share of it. */
export function shareReached(day: Budget, share: Budget, own: Spending): Words | undefined {
  if (own.tokens >= share.tokens) return inTokens(day.tokens);
  return day.cost !== undefined && own.cost >= (share.cost ?? Infinity) ? inMoney(day.cost) : undefined;
}

const restIsKept = (limit: Words): Words => ({
  en: `Today's budget of ${limit.en} is nearly used up, and you have had your share, so the rest is kept for your colleagues.`,
  zh: `今天的预算（${limit.zh}）快用完了。你已用完自己的份额，剩下的留给其他同事。`,
});

export const usedUp = (overrun: Overrun): Words => (overrun.reserved ? restIsKept(overrun.limit) : allIsUsed(overrun));

const allIsUsed = ({ period, speculative, peer, limit }: Overrun): Words => ({
  en: `${period === 'day' ? "Today's" : "This task's"} budget ${speculative ? 'for speculation ' : peer ? 'for this peer ' : ''}of ${limit.en} is used up.`,
  zh: `${period === 'day' ? '今天' : '这个任务'}${speculative ? '用于主动工作' : peer ? '用于这个 peer ' : ''}的预算（${limit.zh}）已用完。`,
});

/** However many of a person's Tickets and messages run into the day's limit, they are asked once under this key. */
export function onceKey({ period, since, reserved }: Overrun): string | undefined {
  if (period !== 'day') return undefined;
  return reserved ? reserveKey(since) : `budget:${since.toISOString()}`;
}

export const reserveKey = (since: Date): string => `reserve:${since.toISOString()}`;

export class OverBudget extends Error {
  constructor(readonly overrun: Overrun) {
    super(usedUp(overrun).en);
  }
}
