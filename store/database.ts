import pg from 'pg';
import { Refusal } from '../domain/errors.js';
import type { Redact } from '../domain/secrets.js';
import type { Wakeup } from '../domain/workflows.js';
import { approvalsTable } from './approvals.js';
import { auditTable } from './audit.js';
import { boardView } from './board.js';
import { callsTable } from './calls.js';
import { changesView } from './changes.js';
import { chatView } from './chat.js';
import { deliveriesTable } from './deliveries.js';
import { draftingTable, draftsTable } from './drafts.js';
import { fleet } from './fleet.js';
import { gatewayTable } from './gateway.js';
import { holds } from './holds.js';
import { imagesTable } from './images.js';
import { incidentsTable } from './incidents.js';
import { jobsView } from './jobs.js';
import { lifecycle } from './lifecycle/index.js';
import { looksTable } from './looks.js';
import { machinesView } from './machines.js';
import { measuresTable } from './measures.js';
import { memoriesTable } from './memories.js';
import { messagesView } from './messages.js';
import { migrate } from './migrate.js';
import { outagesTable } from './outages.js';
import { outboxTable } from './outbox.js';
import { passesTable } from './passes.js';
import { pauses } from './pauses.js';
import { problemsTable } from './problems.js';
import { proposalsTable } from './proposals.js';
import { pulls } from './pulls.js';
import { retention } from './retention.js';
import { retries } from './retries.js';
import { routinesTable } from './routines.js';
import { searchView } from './search.js';
import { settingsTable } from './settings.js';
import { sharedWhileWaiting } from './shared-reads.js';
import { sourcesTable } from './sources.js';
import { type Session, type Sql, sqlOn } from './sql.js';
import { stops } from './stops.js';
import { subagents } from './subagents.js';
import { subscriptionsTable } from './subscriptions.js';
import { takeovers } from './takeovers.js';
import { threadsTable } from './threads.js';
import { ticketsTable } from './tickets.js';
import { timelineView } from './timeline.js';
import { tokensTable } from './tokens.js';
import { takingTurns, withSavepoint } from './transactions.js';
import { transcriptsTable } from './transcripts.js';
import { triggersTable } from './triggers.js';
import { usageTable } from './usage.js';
import { vitalsView } from './vitals.js';

function storeOn(session: Session) {
  return {
    settings: settingsTable(session),
    threads: threadsTable(session),
    triggers: triggersTable(session),
    messages: messagesView(session),
    chat: chatView(session),
    board: boardView(session),
    timeline: timelineView(session),
    changes: changesView(session),
    search: searchView(session),
    memories: memoriesTable(session),
    deliveries: deliveriesTable(session),
    tickets: ticketsTable(session),
    subscriptions: subscriptionsTable(session),
    passes: passesTable(session),
    lifecycle: lifecycle(session),
    stops: stops(session),
    holds: holds(session),
    pauses: pauses(session),
    takeovers: takeovers(session),
    retries: retries(session),
    pulls: pulls(session),
    drafting: draftingTable(session),
    drafts: draftsTable(session),
    sources: sourcesTable(session),
    subagents: subagents(session),
    routines: routinesTable(session),
    images: imagesTable(session),
    transcripts: transcriptsTable(session),
    usage: usageTable(session),
    calls: callsTable(session),
    jobs: jobsView(session),
    looks: looksTable(session),
    machines: machinesView(session),
    fleet: fleet(session),
    approvals: approvalsTable(session),
    tokens: tokensTable(session),
    gateway: gatewayTable(session),
    audit: auditTable(session),
    outbox: outboxTable(session),
    problems: problemsTable(session),
    incidents: incidentsTable(session),
    outages: outagesTable(session),
    proposals: proposalsTable(session),
    vitals: vitalsView(session),
    retention: retention(session),
    measures: measuresTable(session),
  };
}

export type Store = ReturnType<typeof storeOn>;

/** A role asks for the slice that it needs, and the compiler keeps it from the rest. */
export type Slice<Tables extends keyof Store> = Pick<Store, Tables>;

export type Transaction<Tables extends keyof Store> = Slice<Tables> & {
  /** If the work throws, its own changes are undone and the transaction goes on. */
  attempt<T>(work: () => Promise<T>): Promise<T>;
};

export interface Database<Tables extends keyof Store = keyof Store> {
  /** Outside any transaction. Never use it inside one: the embedded database serves one session at a time. */
  read: Slice<Tables>;
  transaction<T>(work: (tx: Transaction<Tables>) => Promise<T>): Promise<T>;
}

export interface DatabaseOptions {
  url: string;
  redact: Redact;
  onWakeup: (wakeup: Wakeup) => void;
  /** A connection broke between queries. The pool replaces it. */
  onConnectionLost: (error: Error) => void;
}

/** Keeps a frozen process from holding up the others. */
const IDLE_IN_TRANSACTION_MS = 30_000;
const CONNECT_TIMEOUT_MS = 10_000;
const QUERY_TIMEOUT_MS = 60_000;
/** A new connection has to prepare its statements again. */
const KEEP_CONNECTION_MS = 300_000;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

export async function openDatabase({ url, redact, onWakeup, onConnectionLost }: DatabaseOptions) {
  const pool = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idleTimeoutMillis: KEEP_CONNECTION_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
  });
  pool.on('connect', (client) => client.on('error', onConnectionLost));
  pool.on('error', onConnectionLost);

  const inTransaction = takingTurns(pool);

  const database: Database = {
    read: storeOn({ sql: sqlOn(pool), redact, wake: onWakeup, newestSettings: sharedWhileWaiting() }),

    async transaction(work) {
      const wakeups: Wakeup[] = [];
      const result = await inTransaction(async ({ client, newestSettings }) => {
        let over = false;
        // What a failed transaction had begun beside its failure must not run on in the next one.
        const sql: Sql = (...statement) =>
          over ? Promise.reject(new Error('Its transaction is over.')) : sqlOn(client)(...statement);
        try {
          return await work({
            ...storeOn({ sql, redact, newestSettings, wake: (wakeup) => wakeups.push(wakeup) }),
            attempt(part) {
              const before = wakeups.length;
              return withSavepoint(client, 'attempt', part).catch((error: unknown) => {
                wakeups.length = before;
                throw error;
              });
            },
          });
        } finally {
          over = true;
        }
      });
      wakeups.forEach(onWakeup);
      return result;
    },
  };

  try {
    await inTransaction(({ client }) => migrate(client));
  } catch (error) {
    await pool.end();
    if (!(error instanceof pg.DatabaseError)) throw error;
    throw new Refusal(`PostgreSQL refused (${error.message}); check the user, password and database in DATABASE_URL.`);
  }
  return { ...database, close: () => pool.end() };
}
