import { setTimeout as sleep } from 'node:timers/promises';
import type { Ask, Move, ScriptedModel } from '../support/model.js';
import { chatChunks } from '../support/wire.js';
import type { Sighting } from './check.js';
import type { ModelFault } from './plan.js';
import type { Random } from './random.js';
import type { Stage } from './stage.js';
import { storiesIn } from './workload.js';

/** A Router and the Watchdog answer the Triggers before them. A Worker and its review answer for the Mandate. */
function sightingIn(ask: Ask): Sighting {
  const mandate = ask.allCards.find(({ kind }) => kind === 'mandate');
  const texts = mandate ? [mandate.goal] : ask.triggers.map(({ text }) => text);
  return {
    where: `a request of ${ask.speaker}`,
    answers: storiesIn(texts.join(' ')),
    stories: storiesIn(JSON.stringify(ask.body)),
  };
}

/** The model's provider: it takes a moment over each answer, and fails when it is told to. */
export class Provider {
  /** Each of these strikes one request. */
  readonly faults: ModelFault[] = [];
  /** The Triggers on which the Router's model has given a whole answer. */
  readonly decided = new Set<string>();
  /** One for each request. */
  readonly sightings: Sighting[] = [];
  reviews = 0;

  constructor(
    model: ScriptedModel,
    private readonly stage: Stage,
    private readonly random: Random,
    private readonly answerTo: (ask: Ask) => Move | string,
  ) {
    model.holdRouter = true;
    model.intercept = (ask) => {
      // Thousands of whole conversations are not worth keeping.
      model.asks.length = 0;
      void this.handle(ask);
    };
  }

  private async handle(ask: Ask): Promise<void> {
    this.sightings.push(sightingIn(ask));
    if (ask.speaker === 'review') this.reviews++;
    this.stage.cues.emit(ask.speaker === 'review' || ask.speaker === 'watchdog' ? 'watchdog asked' : 'model asked');
    await sleep(this.random.between(20, 250));
    if (!ask.open) return;
    const move = this.answerTo(ask);
    const fault = this.faults.shift();
    if (fault) return this.fail(ask, fault, move);
    ask.reply(move);
    if (ask.speaker === 'router') for (const { id } of ask.triggers) this.decided.add(id!);
    this.stage.cues.emit('model answered');
    const said = JSON.stringify(move);
    if (said.includes('"action":"start"')) this.stage.cues.emit('ticket ordered');
    if (said.includes('"status":"done"')) this.stage.cues.emit('result reported');
  }

  private fail(ask: Ask, fault: ModelFault, move: Move | string): void {
    const { stage, random } = this;
    stage.land(fault);
    if (fault === 'model error') {
      const status = random.pick([429, 500, 503]);
      return ask.fail(status, { message: 'Try again.' }, status === 429 ? { 'retry-after': '1' } : {});
    }
    const chunks =
      typeof move === 'string'
        ? chatChunks([move], [])
        : chatChunks([], [{ id: 'call_cut', name: move.name, arguments: JSON.stringify(move.args) }]);
    // At most all of the content, without the two chunks that say that it is complete.
    ask.stream(chunks.slice(0, random.between(0, chunks.length - 2)), { end: false });
    if (fault === 'model stall') return;
    if (random.chance(0.5)) ask.http.end();
    else ask.http.socket?.end();
  }
}
