/** What is stored after each exchange with a peer. A stop may have come during the exchange, so each reads the ask afresh. */
import { randomUUID } from 'node:crypto';
import type { Message, Task } from '@a2a-js/sdk';
import { isSettled, SERVER } from '../../domain/calls/calls.js';
import type { CallResult } from '../../domain/calls/results.js';
import { peerIsAway } from '../../domain/peers/ask-texts.js';
import { type Ask, type AskProgress, GIVE_UP_MS, TELL_OF_FAILURE_MS } from '../../domain/peers/asks.js';
import { withNotice } from '../../domain/tickets/loop.js';
import { isAwaitingPeople } from '../../domain/tickets/phase.js';
import { notice } from '../../domain/tickets/reports.js';
import { DAY_MS, MINUTE_MS } from '../../domain/time.js';
import type { Slice } from '../../store/database.js';
import { answerIn, isTask, resultOf } from './answers.js';

export type AskTables =
  'asks' | 'calls' | 'settings' | 'tickets' | 'lifecycle' | 'approvals' | 'files' | 'attachments' | 'audit';

type Tx = Slice<AskTables>;

/** A task can still show its question for a moment after it has been given the answer. */
const OLD_QUESTION_MS = MINUTE_MS;

const REACHED = { failingSince: null, toldOfFailure: false };

export const askWithId = async (tx: Tx, job: string): Promise<Ask> => (await tx.asks.find(job))!;

async function endJob(tx: Tx, job: string, result: CallResult, changes: Partial<AskProgress>): Promise<void> {
  await tx.calls.answer(job, SERVER, result);
  await tx.asks.update(job, changes);
}

/** Ends the Job with an error. A task that the peer may still be at is then cancelled. A refusal speaks only for the last attempt. */
export async function giveUp(tx: Tx, job: string, why: string, { wasRefused = false } = {}): Promise<void> {
  const { sentAt, attempted, repeated } = await askWithId(tx, job);
  const mayHaveIt = wasRefused ? repeated : attempted;
  const known = sentAt
    ? 'It had the message, and may have done some or all of the work.'
    : mayHaveIt
      ? 'Whether it got the message is unknown.'
      : 'It has not taken the message.';
  const text = `${why.replace(/\.$/, '')}. ${known}`;
  await endJob(tx, job, { kind: 'error', text }, { state: sentAt || mayHaveIt ? 'withdrawn' : 'ended' });
}

/** Comes before each send, so that nothing crosses unaudited. Returns undefined if the Job has been stopped. */
export async function noteAttempt(tx: Tx, { id, ticket, input, files }: Ask): Promise<{ first: boolean } | undefined> {
  const claim = await tx.calls.claimForServer(id, randomUUID());
  if (claim?.first) {
    const { author, chat } = await tx.tickets.get(ticket);
    await tx.audit.add(author, 'sent to a peer', id, { ticket, peer: input.peer, text: input.text, files }, chat);
  } else if (claim) await tx.asks.update(id, { repeated: true });
  return claim;
}

/** The peer has taken the message. An answer to a question carries that question's task on. */
export async function noteSent(tx: Tx, job: string, reply: Message | Task, earlier?: Ask): Promise<void> {
  const { state } = await askWithId(tx, job);
  const isAnswer = earlier?.state === 'asking';
  await tx.asks.update(job, {
    state: state === 'unsent' ? 'working' : state,
    context: reply.contextId || null,
    task: isTask(reply) ? reply.id : null,
    question: isAnswer ? earlier.question : null,
    sentAt: new Date(),
  });
  if (isAnswer) await tx.asks.update(earlier.id, { state: 'ended' });
}

/** Ends the Job if the peer's turn has ended. */
export async function noteReply(tx: Tx, job: string, reply: Message | Task): Promise<void> {
  const ask = await askWithId(tx, job);
  if (ask.state !== 'working') return;
  const answer = answerIn(reply);
  const isOld = answer?.how === 'asks' && answer.mark === ask.question;
  if (!answer || (isOld && Date.now() - Number(ask.sentAt) < OLD_QUESTION_MS)) return tx.asks.update(job, REACHED);
  const state = answer.how === 'asks' ? 'asking' : answer.how.startsWith('needs') ? 'withdrawn' : 'ended';
  await endJob(tx, job, await resultOf(tx, ask, answer), { ...REACHED, state, question: answer.mark });
}

/** Notes a failure that may pass. The Worker and its person hear once of one that lasts. */
export async function noteFailure(tx: Tx, job: string, problem: string): Promise<void> {
  const ask = await askWithId(tx, job);
  if (!ask.failingSince) return tx.asks.update(job, { failingSince: new Date() });
  const { peer } = ask.input;
  const failedMs = Date.now() - ask.failingSince.getTime();
  if (failedMs > GIVE_UP_MS) {
    if (isSettled(ask)) return tx.asks.update(job, { state: 'ended' });
    return giveUp(tx, job, `${peer} could not be reached for ${GIVE_UP_MS / DAY_MS} days (${problem})`);
  }
  const ticket = await tx.tickets.get(ask.ticket);
  // A notice would take the place of the question that the Ticket's person has yet to answer.
  if (failedMs < TELL_OF_FAILURE_MS || ask.toldOfFailure || isSettled(ask) || isAwaitingPeople(ticket.phase)) return;
  await tx.asks.update(job, { toldOfFailure: true });
  const text = `${peer} cannot be reached for ${job} (${problem}). It is tried again for days, and people have been told. Wait, or stop that Job.`;
  await tx.tickets.update(ticket.id, { loop: withNotice(ticket.loop, text) });
  await tx.lifecycle.report(ticket, notice('progress', peerIsAway(peer)));
}
