import { ROUTER, type Trigger } from '../../domain/messages/triggers.js';
import {
  OPEN_STATES,
  type PeerTask,
  type Progress,
  stateOf,
  type TaskMessage,
  type TaskState,
} from '../../domain/peers/tasks.js';
import { count, type Session } from '../sql.js';

export interface TaskFilter {
  context?: string;
  states?: readonly TaskState[];
  since?: Date;
}

type Present = Pick<PeerTask, 'id' | 'state' | 'tickets' | 'messages'>;

/**
 * Peers' tasks. No Router or Worker writes here: a task's state follows from its requests, their Tickets and the outbox.
 * It is stored when it is looked at, so that a task which has been seen to end stays so, even if its Ticket is resumed.
 */
export function peerTasksTable({ sql }: Session) {
  /** The peer's open tasks whose rows are out of date, as they should be. One statement sees one moment. */
  async function outdated(peer: string, id?: string): Promise<Present[]> {
    // A reply to another request may speak of the same Ticket, whereas a report is for every task that follows it.
    const rows = await sql<Progress & Present & { stored: Omit<Present, 'id' | 'state'> }>`
      SELECT p.id, p.state, json_build_object('tickets', p.tickets, 'messages', p.messages) AS stored,
        reached.tickets, reached.phases, said.messages, said."isSending",
        EXISTS (SELECT FROM deliveries WHERE recipient = ${ROUTER} AND trigger = ANY (p.requests)) AS "awaitsRouter",
        (SELECT outcomes FROM triggers WHERE id = p.requests[cardinality(p.requests)]) AS outcomes
      FROM peer_tasks p JOIN triggers opening USING (id),
        LATERAL (
          SELECT coalesce(array_agg(t.id ORDER BY t.position), '{}') AS tickets, coalesce(json_agg(t.phase), '[]') AS phases
          FROM tickets t WHERE t.id IN (
            SELECT id FROM tickets WHERE mandate ->> 'trigger' = ANY (p.requests) AND parent IS NULL
            UNION SELECT ticket FROM passes WHERE trigger = ANY (p.requests) AND state = 'held')) reached,
        LATERAL (
          SELECT coalesce(array_agg(o.id ORDER BY o.position) FILTER (WHERE o.state = 'sent'), '{}') AS messages,
            coalesce(bool_or(o.state = 'pending'), false) AS "isSending"
          FROM outbox o WHERE o.chat = p.peer AND o.position > opening.position AND (o.answers = ANY (p.requests)
            OR o.tickets && reached.tickets AND (o.answers IS NULL OR starts_with(o.key, 'relay:')))) said
      WHERE p.peer = ${peer} AND p.state = ANY (${OPEN_STATES}) AND (${id}::text IS NULL OR p.id = ${id})`;
    return rows.flatMap(({ stored, ...row }) => {
      const state = stateOf(row);
      const isSame =
        state === row.state && String([row.tickets, row.messages]) === String([stored.tickets, stored.messages]);
      return isSame ? [] : [{ ...row, state }];
    });
  }

  return {
    isOutdated: async (peer: string, id?: string) => (await outdated(peer, id)).length > 0,

    /** Brings one of the peer's tasks up to date or, without an id, all of them. */
    async update(peer: string, id?: string): Promise<void> {
      for (const task of await outdated(peer, id))
        await sql`
          UPDATE peer_tasks SET state = ${task.state}, tickets = ${task.tickets}, messages = ${task.messages},
            "changedAt" = clock_timestamp()
          WHERE id = ${task.id}`;
    },

    async open({ id, author, thread }: Trigger, context: string): Promise<void> {
      await sql`
        INSERT INTO peer_tasks (id, peer, thread, context, requests) VALUES (${id}, ${author}, ${thread}, ${context}, ${[id]})`;
    },

    async addRequest(id: string, request: Trigger): Promise<void> {
      await sql`
        UPDATE peer_tasks SET requests = requests || ${request.id}::text, "changedAt" = clock_timestamp() WHERE id = ${id}`;
    },

    async markCanceled(id: string): Promise<void> {
      await sql`UPDATE peer_tasks SET state = 'canceled', "changedAt" = clock_timestamp() WHERE id = ${id}`;
    },

    async find(id: string, peer: string): Promise<PeerTask | undefined> {
      return (await sql<PeerTask>`SELECT * FROM peer_tasks WHERE id = ${id} AND peer = ${peer}`)[0];
    },

    /** The id of the task that a request of a peer's is part of. */
    async withRequest({ id, author }: Trigger): Promise<string | undefined> {
      return (await sql<{ id: string }>`SELECT id FROM peer_tasks WHERE peer = ${author} AND ${id} = ANY (requests)`)[0]
        ?.id;
    },

    /** Lists the peer's tasks, the one that has changed last first. `after` is the last of the page before. */
    list(
      peer: string,
      { context, states, since }: TaskFilter,
      limit: number,
      after?: Pick<PeerTask, 'id' | 'changedAt'>,
    ): Promise<PeerTask[]> {
      return sql<PeerTask>`
        SELECT * FROM peer_tasks
        WHERE peer = ${peer} AND (${context}::text IS NULL OR context = ${context})
          AND (${states}::text[] IS NULL OR state = ANY (${states})) AND (${since}::timestamptz IS NULL OR "changedAt" >= ${since})
          AND (${after?.id}::text IS NULL OR ("changedAt", id) < (${after?.changedAt}, ${after?.id}))
        ORDER BY "changedAt" DESC, id DESC LIMIT ${limit}`;
    },

    async count(peer: string, { context, states, since }: TaskFilter): Promise<number> {
      return count(
        await sql`
          SELECT count(*) FROM peer_tasks
          WHERE peer = ${peer} AND (${context}::text IS NULL OR context = ${context})
            AND (${states}::text[] IS NULL OR state = ANY (${states})) AND (${since}::timestamptz IS NULL OR "changedAt" >= ${since})`,
      );
    },

    /** All that both sides have said in the task, oldest first. */
    history({ requests, messages }: PeerTask): Promise<TaskMessage[]> {
      return sql<TaskMessage>`
        SELECT ref ->> 'messageId' AS id, true AS "fromPeer", text, '[]'::jsonb AS files, false AS "isResult", position
        FROM triggers WHERE id = ANY (${requests})
        UNION ALL
        SELECT id, false, text, files,
          CASE WHEN tickets = '{}' THEN key IS NULL ELSE position = max(position) OVER (PARTITION BY tickets) END, position
        FROM outbox WHERE id = ANY (${messages})
        ORDER BY position`;
    },
  };
}
