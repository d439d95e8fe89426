import pg from 'pg';
import { Refusal } from '../domain/errors.js';
import type { Redact } from '../domain/secrets.js';
import type { Wakeup } from '../domain/workflows.js';
import { approvalsTable } from './calls/approvals.js';
import { auditTable } from './people/audit.js';
import { boardView } from './tickets/board.js';
import { callsTable } from './calls/calls.js';
import { changesView } from './changes.js';
import { chatView } from './messages/chat.js';
import { deliveriesTable } from './messages/deliveries.js';
import { draftingTable, draftsTable } from './mail/drafts.js';
import { fleet } from './machines/fleet.js';
import { gatewayTable } from './machines/gateway.js';
import { budgetWaits } from './tickets/budget-waits.js';
import { imagesTable } from './messages/images.js';
import { incidentsTable } from './watchdog/incidents.js';
import { jobsView } from './calls/jobs.js';
import { lifecycle } from './tickets/lifecycle/index.js';
import { inspectionsTable } from './machines/inspections.js';
import { machinesView } from './machines/machines.js';
import { measuresTable } from './operations/measures.js';
import { memoriesTable } from './memory/memories.js';
import { messagesView } from './messages/messages.js';
import { migrate } from './migrate.js';
import { outagesTable } from './models/outages.js';
import { outboxTable } from './messages/outbox.js';
import { inboxTable } from './tickets/inbox.js';
import { pauses } from './tickets/pauses.js';
import { problemsTable } from './operations/problems.js';
import { proposalsTable } from './settings/proposals.js';
import { pulls } from './forge/pulls.js';
import { retention } from './operations/retention.js';
import { retries } from './tickets/retries.js';
import { routinesTable } from './routines/routines.js';
import { searchView } from './memory/search.js';
import { settingsTable } from './settings/settings.js';
import { sharedWhileWaiting } from './shared-reads.js';
import { sourcesTable } from './messages/sources.js';
import { type Session, type Sql, sqlOn } from './sql.js';
import { stops } from './tickets/stops.js';
import { subagents } from './tickets/subagents.js';
import { subscriptionsTable } from './tickets/subscriptions.js';
import { takeovers } from './tickets/takeovers.js';
import { threadsTable } from './messages/threads.js';
import { ticketsTable } from './tickets/tickets.js';
import { timelineView } from './tickets/timeline.js';
import { tokensTable } from './people/tokens.js';
import { takingTurns, withSavepoint } from './transactions.js';
import { transcriptsTable } from './models/transcripts.js';
import { triggersTable } from './messages/triggers.js';
import { usageTable } from './models/usage.js';
import { healthView } from './watchdog/health.js';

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
    inbox: inboxTable(session),
    lifecycle: lifecycle(session),
    stops: stops(session),
    budgetWaits: budgetWaits(session),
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
    inspections: inspectionsTable(session),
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
    health: healthView(session),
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
