/** When a Worker that waits for its calls is due again. Waiting costs no model call. */
import { awaitsApproval, type Call, isMerging, isSettled, JOB_GRACE_MS } from '../../domain/calls/calls.js';
import { hasFailed, isAwaited, isPeek, peekAt } from '../../domain/calls/waits.js';
import { isAsk } from '../../domain/peers/asks.js';
import { type Answer, answersOf, type Loop } from '../../domain/tickets/loop.js';

const callOf = (answer: Answer, calls: Call[]) =>
  'call' in answer ? calls.find(({ id }) => id === answer.call) : undefined;

export const isServing = ({ result }: Call) => result?.kind === 'running' && result.ready === true;
const isRunning = ({ result }: Call) => result?.kind === 'running';

/** A machine's answer that a command is running has the output of its first seconds only. */
function hasOldOutput(answer: Answer, call: Call): boolean {
  const isLongWait = (call.waitMs > JOB_GRACE_MS && !isServing(call)) || 'again' in answer;
  return isLongWait && isRunning(call) && call.input.kind === 'bash';
}

/** The Jobs whose wait is over, and whose output has yet to be asked for. */
export function peeksDue(loop: Loop, calls: Call[]): string[] {
  if (loop.turn.state !== 'calling') return [];
  const due = loop.turn.answers.flatMap((answer) => {
    const call = callOf(answer, calls);
    return call && !isAwaited(call) && hasOldOutput(answer, call) && !peekAt(call.id, calls) ? call.id : [];
  });
  return [...new Set(due)];
}

/** `working` are the ids of the subagents that are at work. */
export function isReady(answer: Answer, calls: Call[], working: string[]): boolean {
  if ('text' in answer) return !working.some((id) => id === answer.awaits);
  const call = callOf(answer, calls);
  if (!call || call.result === null || awaitsApproval(call) || isMerging(call) || isAwaited(call)) return false;
  if (!hasOldOutput(answer, call)) return true;
  const peek = peekAt(call.id, calls);
  return peek !== undefined && isSettled(peek);
}

export const awaitsLongJob = (calls: Call[]): boolean => calls.some((call) => isRunning(call) && isAwaited(call));

/** A Job in the background that fails may be what the awaited one needs, so it ends the wait. One that succeeds keeps. */
export function isCutShort(loop: Loop, calls: Call[]): boolean {
  const awaited = answersOf(loop).flatMap((answer) => {
    const call = callOf(answer, calls);
    return call && (call.waitMs > 0 || !call.id.startsWith('job_')) ? call : [];
  });
  // One peer's question must not wait for days until another peer has answered.
  if (awaitsLongJob(awaited.filter(isAsk)) && calls.some((call) => isAsk(call) && isSettled(call))) return true;
  return awaitsLongJob(awaited) && calls.some((call) => !awaited.includes(call) && !isPeek(call) && hasFailed(call));
}

/** The times at which a wait ends that holds up the Worker or another call. */
export function endsOfWaits(loop: Loop, calls: Call[], now: number): number[] {
  const isFollowed = ({ id }: Call) => calls.some(({ follows, result }) => follows === id && result === null);
  const isAnswer = (call: Call) => answersOf(loop).some((answer) => callOf(answer, calls) === call);
  return calls
    .filter((call) => isAwaited(call, now) && call.waitsUntil && (isFollowed(call) || isAnswer(call)))
    .map(({ waitsUntil }) => Number(waitsUntil));
}
