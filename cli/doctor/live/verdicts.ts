/** Judges a run by its transcript and its branch, and never by what the model says that it has done. */
import { type Diagnosis, failed, ok, untried, type Verdict, warning } from '../../../domain/operations/diagnosis.js';
import { count, oneLine } from '../../../domain/text.js';
import type { Entry, ModelResponse } from '../../../domain/models/transcript.js';
import { COLOUR_NAMES, FILES } from './task.js';
import type { Run } from './ticket.js';

const QUOTE_CHARS = 300;
const REFUSED = 'Error, nothing was done: ';

const quote = (text: string) => `"${oneLine(text, QUOTE_CHARS)}"`;
const responses = (entries: Entry[]): ModelResponse[] => entries.filter((entry) => entry.role === 'assistant');
/** Everything that the model wrote. */
const written = (entries: Entry[]) =>
  responses(entries)
    .flatMap(({ content, toolCalls }) => [content, ...toolCalls.map((call) => call.arguments)])
    .join('\n');
const shown = (entries: Entry[]) => JSON.stringify(entries.filter(({ role }) => role !== 'assistant'));

/** The calls that have a result, each with it. */
function answered({ transcript }: Run) {
  const results = new Map(transcript.flatMap((entry) => (entry.role === 'tool' ? [[entry.toolCall, entry]] : [])));
  return responses(transcript)
    .flatMap(({ toolCalls }) => toolCalls)
    .flatMap((call) => (results.has(call.id) ? { ...call, result: results.get(call.id)!.content } : []));
}

function router({ ticket, cutShort, routing, said }: Run): Verdict {
  if (ticket) return ok('It started a Ticket.');
  if (cutShort) return failed(cutShort);
  return failed(`It started no Ticket. Its decision: ${quote(routing)}. It said: ${quote(said.at(-1) ?? '')}.`);
}

function worker({ ticket, cutShort, said }: Run): Verdict {
  const { status, waitsFor, usage, result } = ticket!;
  const after = `after ${count(usage.calls, 'model call')}`;
  if (cutShort) return failed(`The Ticket was ${status}, ${after}. ${cutShort}`);
  if (status === 'done') return ok(`It reported done, ${after}.`);
  const state = waitsFor ? `waits for: ${waitsFor}` : `ended as ${status}`;
  return failed(`The Ticket ${state}, ${after}: ${quote(result ?? said.at(-1) ?? '')}`);
}

function optionalFields(run: Run): Verdict {
  const calls = answered(run);
  const refused = calls.filter(({ result }) => result.startsWith(REFUSED));
  const [first] = refused;
  if (first) {
    const which = `${first.name} ${oneLine(first.malformed ?? first.arguments, QUOTE_CHARS)}`;
    return (refused.length === calls.length ? failed : warning)(
      `${refused.length} of ${count(calls.length, 'call')} could not be run, such as ${which}: ${quote(first.result.slice(REFUSED.length))}`,
    );
  }
  const reads = calls.filter((call) => call.name === 'read' && call.arguments.includes(FILES.answers));
  if (reads.length === 0) return untried(`The model never read ${FILES.answers}, the call that needs them.`);
  return reads.some(({ result }) => result.includes('In the text') && !/Answers|The end/.test(result))
    ? ok(`All ${count(calls.length, 'call')} could be run, and read got its offset and limit.`)
    : warning(
        `Every call could be run, but read did not get the offset and limit: ${oneLine(reads[0]!.arguments, 200)}`,
      );
}

function parallelCalls({ transcript }: Run): Verdict {
  const sizes = responses(transcript).map(({ toolCalls }) => toolCalls.length);
  // Only a later response shows that the provider takes the results of several calls back.
  const most = Math.max(0, ...sizes.slice(0, -1));
  if (most > 1) return ok(`It made ${most} calls in one response, and the provider took their results.`);
  if (sizes.at(-1)! > 1) return untried('It made several calls at once, but no response followed their results.');
  return most === 1
    ? warning('It made one call at a time. That works, and takes more steps.')
    : untried('No response followed a tool call.');
}

function longPrompt({ transcript, task: { codes } }: Run): Verdict {
  const lastResponse = transcript.findLastIndex(({ role }) => role === 'assistant');
  const seen = shown(transcript.slice(0, lastResponse));
  const given = codes.filter((code) => seen.includes(code));
  if (given.length === 0) return untried(`No response followed a reading of ${FILES.long}.`);
  const lost = ['start', 'middle', 'end'].filter(
    (_place, index) => given.includes(codes[index]!) && !written(transcript).includes(codes[index]!),
  );
  if (lost.length > 0) {
    return failed(
      `It did not repeat the code at the ${lost.join(', ')} of a long text. Either the server cuts prompts short, so raise its context size, or the model is too weak.`,
    );
  }
  return given.length < codes.length
    ? warning("It was shown only a part of the long text, as happens if the model's context is small.")
    : ok('It repeated the codes at the start, the middle and the end of about 6,000 tokens.');
}

function image({ transcript, task: { colours } }: Run, vision: boolean): Verdict {
  if (!vision) return untried('Settings say that this model cannot see.');
  const at = transcript.findIndex((entry) => entry.role === 'user' && entry.cards.some(({ images }) => images?.length));
  const after = at < 0 ? [] : responses(transcript.slice(at));
  if (after.length === 0) return untried(`No response followed a reading of ${FILES.picture}.`);
  if (after.some(({ refusedImages }) => refusedImages))
    return warning('The provider refused the image, and work went on without; set vision: false in its profile.');
  const named =
    written(after)
      .toLowerCase()
      .match(new RegExp(`\\b(${COLOUR_NAMES.join('|')})\\b`, 'g')) ?? [];
  return named.join().includes(colours.join())
    ? ok('It named four colours in their random order.')
    : warning(
        'The provider took the image, but the model did not name its colours. If it is blind, set vision: false.',
      );
}

function cache({ ticket }: Run): Verdict {
  const { calls, input, cached } = ticket!.usage;
  if (calls < 2) return untried('That takes a second call.');
  return cached > 0
    ? ok(`${Math.round((cached / input) * 100)}% of the Worker's ${count(input, 'input token')} came from the cache.`)
    : warning(`The provider reported no cache hit in ${calls} calls, so every step may pay for its whole prompt.`);
}

function sandbox({ machine, transcript }: Run): Verdict {
  if (machine?.sandbox === 'off') return warning('It is turned off, so commands run with your own rights.');
  if (machine?.sandbox !== 'on')
    return failed(`${machine?.problem ?? 'The machine did not come online'}. To try the rest, add --sandbox off.`);
  const seen = shown(transcript);
  if (seen.includes('sandbox=open')) return failed('A command could read a file in the home, which must be hidden.');
  return seen.includes('sandbox=closed')
    ? ok('A command ran in it, and could not read the home.')
    : untried(`It starts, but ${FILES.script} was not run in it.`);
}

function branch({ ticket, changed, transcript }: Run): Verdict {
  if (changed?.length) {
    return changed.join() === FILES.answers
      ? ok('A branch came back with the one changed file.')
      : warning(`A branch came back, but it changes ${oneLine(changed.join(', '), 200)}.`);
  }
  const output = /sandbox=(?:open|closed)((?:[^"\\]|\\.)*)/.exec(shown(transcript))?.[1];
  if (output === undefined || !ticket?.folder)
    return untried(ticket?.folder ? 'The clone was made, but nothing was committed.' : 'No clone was made.');
  const said = JSON.parse(`"${output}"`) as string;
  if (said.includes('nothing to commit')) return untried('The clone was made, but the model changed nothing in it.');
  return failed(`No branch came back. The commit printed: ${quote(said)}`);
}

/** `vision` is false if settings keep images from the Worker's model. */
export function judge(run: Run, vision: boolean): Diagnosis[] {
  const ifStarted = (verdict: (run: Run) => Verdict) => (run.ticket ? verdict(run) : untried('There was no Ticket.'));
  return Object.entries({
    Router: router(run),
    Worker: ifStarted(worker),
    'Optional fields': ifStarted(optionalFields),
    'Parallel calls': ifStarted(parallelCalls),
    'Long prompt': ifStarted(longPrompt),
    Image: ifStarted(() => image(run, vision)),
    Cache: ifStarted(cache),
    Sandbox: sandbox(run),
    Git: branch(run),
  }).map(([check, verdict]) => ({ check, ...verdict }));
}
