import { type Client, type Connection, isGrpcServiceError } from '@temporalio/client';
import { messageOf } from '../domain/errors.js';
import { MINUTE_MS } from '../domain/time.js';
import { SEARCH_ATTRIBUTES } from '../domain/visibility.js';
import { log } from './log.js';

const NAMES = Object.values(SEARCH_ATTRIBUTES);
const KEYWORD = 2;
const DEADLINE_MS = 5000;
/** A cluster's caches can take some seconds to learn of a new attribute. */
const SOON_MS = 15_000;

/** gRPC's codes for an answer that asking again will not change: invalid, denied, unimplemented and unauthenticated. */
const REFUSALS = [3, 7, 12, 16];

/** gRPC's codes for a fault that passes: deadline exceeded, resource exhausted and unavailable. */
const OUTAGES = [4, 8, 14];

function grpcErrorIn(error: unknown) {
  return [error, (error as Error).cause].find(isGrpcServiceError);
}

const reasonOf = (error: unknown): string => grpcErrorIn(error)?.details ?? messageOf(error);

/** Registers the Tickets' search attributes in the namespace, and knows whether workflows may set them. */
export class SearchAttributes {
  private present = false;
  private justAdded = false;
  private operatorKnows = false;
  private nextCheckAt = Infinity;

  constructor(
    private readonly temporal: Client,
    private readonly tellOperator: (notice: string) => void,
  ) {}

  /** Answers at once, from the last check. An operator may add or remove the attributes, so an old check is repeated. */
  usable(): boolean {
    if (Date.now() >= this.nextCheckAt) void this.register();
    return this.present;
  }

  /** Never rejects, because everything else works without search attributes. */
  async register(): Promise<void> {
    this.nextCheckAt = Infinity;
    try {
      await this.addIfAbsent();
    } catch (error) {
      log.warn({ problem: reasonOf(error) }, "Could not check Temporal's search attributes; will try again");
    }
    this.nextCheckAt = Date.now() + (this.present || this.operatorKnows ? MINUTE_MS : SOON_MS);
  }

  private async addIfAbsent(): Promise<void> {
    const refusal = await this.check();
    const addedBefore = this.justAdded;
    this.justAdded = false;
    if (!refusal) return;
    if (addedBefore) return this.giveNotice(refusal);
    // Another Temporal worker may be adding them at this moment, so a failure counts only if they are still absent.
    const failure = await this.add().catch((error: unknown) => {
      if (OUTAGES.includes(grpcErrorIn(error)?.code ?? NaN)) throw error;
      return error;
    });
    if (!(await this.check())) return;
    if (!failure) this.justAdded = true;
    else this.giveNotice(reasonOf(failure));
  }

  /**
   * Returns why the attributes cannot be used, if they cannot. A search shows that with a Temporal worker's ordinary
   * rights, whereas listing the attributes takes an operator's.
   */
  private async check(): Promise<string | undefined> {
    const query = NAMES.map((name) => `${name} = 'none'`).join(' AND ');
    try {
      await this.temporal.withDeadline(Date.now() + DEADLINE_MS, () => this.temporal.workflow.count(query));
      this.present = true;
      return undefined;
    } catch (error) {
      if (!REFUSALS.includes(grpcErrorIn(error)?.code ?? NaN)) throw error;
      this.present = false;
      return reasonOf(error);
    }
  }

  private add(): Promise<void> {
    const { operatorService } = this.temporal.connection as Connection;
    const { namespace } = this.temporal.options;
    return this.temporal.withDeadline(Date.now() + DEADLINE_MS, async () => {
      const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
      const ofOtherType = NAMES.find((name) => Number(customAttributes[name] ?? KEYWORD) !== KEYWORD);
      if (ofOtherType) throw new Error(`${ofOtherType} exists with another type`);
      const searchAttributes = Object.fromEntries(
        NAMES.filter((name) => !(name in customAttributes)).map((name) => [name, KEYWORD]),
      );
      if (Object.keys(searchAttributes).length > 0)
        await operatorService.addSearchAttributes({ namespace, searchAttributes });
    });
  }

  private giveNotice(why: string): void {
    if (this.operatorKnows) return;
    this.operatorKnows = true;
    this.tellOperator(
      `Could not register search attributes in the Temporal namespace "${this.temporal.options.namespace}" (${why}). ` +
        "Everything works without them, except that Temporal's Web UI cannot filter Tickets. To have that, create " +
        `${NAMES.join(', ')} in that namespace, each of type Keyword: on Temporal Cloud in the namespace's settings or with "tcld namespace search-attributes add", ` +
        'elsewhere with "temporal operator search-attribute create". No restart is needed.',
    );
  }
}
