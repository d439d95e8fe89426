/** Turns the optional fields of format 8's `loop` into a tagged turn. */
import type pg from 'pg';
import { rewriteJson, run } from './rows.js';

interface OldLoop {
  answers: unknown[];
  closing?: unknown;
  silent?: string;
  mistakes?: number;
  checkInAt?: number;
  checkIns?: number;
  heard?: string;
  owed?: string[];
  rest?: { status: string; unanswered: string[] };
  outage?: boolean;
  begun?: boolean;
  news?: { kind: string; text?: string }[];
  afresh?: boolean;
}

interface Row {
  id: string;
  loop: OldLoop;
  pull: { inReview?: boolean } | null;
}

function turnOf({ answers, closing, silent, mistakes, checkInAt, begun }: OldLoop): object {
  if (closing) return { state: 'closing', answers, report: closing };
  if (silent !== undefined) return { state: 'silent', text: silent };
  if (checkInAt !== undefined) return { state: 'sleeping', checkInAt };
  return begun ? { state: 'calling', answers, mistakes } : { state: 'new' };
}

function convert({ loop, pull }: Row): object {
  const { checkIns = 0, heard, owed = [], rest, news = [], afresh, outage } = loop;
  const from =
    rest?.status === 'waiting'
      ? { status: 'waiting', for: pull?.inReview ? 'review' : 'answer' }
      : { status: rest?.status };
  return {
    turn: turnOf(loop),
    checkIns,
    requests: { heard, owed },
    woken: rest && { from, unanswered: rest.unanswered },
    news,
    afresh,
    toldOfOutage: outage,
  };
}

/** A person's pause hid that the Worker had reported and was waiting. Its last step and its empty inbox still show it. */
const RECOVER_IDLE_PAUSES = `
  UPDATE tickets t SET phase = phase || jsonb_build_object('idle', jsonb_build_object('status', 'waiting', 'for',
    CASE WHEN pull::text LIKE '%"inReview":true%' THEN 'review' ELSE 'answer' END))
  WHERE waits_for = 'resume' AND phase ->> 'by' <> 'watchdog'
    AND loop::text LIKE '%"closes":true%' AND loop::text NOT LIKE '%"closing":{%'
    AND NOT EXISTS (SELECT FROM deliveries WHERE recipient = t.id)`;

export async function tagTicketLoops(client: pg.ClientBase): Promise<void> {
  await run(client, RECOVER_IDLE_PAUSES);
  await rewriteJson<Row>(client, { table: 'tickets', column: 'loop', also: ['pull'] }, convert);
  await rewriteJson<Row>(client, { table: 'tickets', column: 'pull' }, ({ pull }) => ({
    ...pull,
    inReview: undefined,
  }));
}
