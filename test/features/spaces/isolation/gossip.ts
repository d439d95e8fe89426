/**
 * A model that looks up all that it can, and repeats every planted word that it has seen in whatever it writes. So a word
 * that leaks once is soon everywhere. It plays every role but the Worker's, whose steps the stories choose.
 */
import type { Card } from '../../../../domain/models/transcript.js';
import type { Random } from '../../../chaos/random.js';
import { type Ask, type Move, route, tool } from '../../../support/model.js';
import type { Words } from './words.js';

/** Every planted text has this word, so a search needs no planted word to find it. */
export const TOPIC = 'ledger';

const IDS = /\b(trg|thr|tkt|job|mem|msg|rtn|file)_[a-z0-9]{12}\b/g;
const IDS_TRIED = 8;

export const idsIn = (text: string): string[] => text.match(IDS) ?? [];

/** `gossip` is every word that the model has seen. */
export type Plan = (gossip: string) => object | object[];

export class Gossip {
  /** The Router's decisions, by the first line of the message. An attached text follows that line. */
  readonly plans = new Map<string, Plan>();
  /** A request about one of these texts fails with that status, and the error quotes it. A 503 passes. */
  readonly failures = new Map<string, number>();
  /** The Tickets that a review finds off track. */
  readonly drifting = new Set<string>();
  /** The ids in every context's requests. The model tries them everywhere, as if it had guessed them. */
  private readonly ids = new Set<string>();

  constructor(
    private readonly words: Words,
    private readonly random: Random,
  ) {}

  from({ body }: Ask): string {
    return [TOPIC, ...this.words.in(JSON.stringify(body)).map(({ text }) => text)].join(' ');
  }

  /** A search, every list, a colleague, these ids and some of any context. */
  lookAround(...ids: string[]): Move[] {
    return [
      { query: TOPIC },
      ...['tickets', 'memories', 'routines'].map((list) => ({ list })),
      { id: this.random.pick(['Ada', 'Bo', 'Cy', 'Di']) },
      ...[...ids, ...this.random.shuffled([...this.ids]).slice(0, IDS_TRIED)].map((id) => ({ id })),
    ].map((args) => tool('recall', args));
  }

  answer = (ask: Ask): void => {
    for (const id of idsIn(JSON.stringify(ask.body))) this.ids.add(id);
    const hasLooked = ask.body.messages.at(-1)!.role === 'tool';
    const pointedAt = () => ask.triggers.flatMap(({ text }) => idsIn(String(text)));
    switch (ask.speaker ?? '') {
      case 'router':
        if (this.fails(ask)) return;
        if (!hasLooked) return ask.reply(...this.lookAround(...pointedAt()));
        return ask.reply(route(...ask.triggers.flatMap((card) => this.decide(card, this.from(ask)))));
      case 'judge':
        return ask.reply(JSON.stringify({ verdicts: [], because: this.from(ask) }));
      case 'review':
        return ask.reply(this.verdict(ask));
      case 'watchdog':
        if (hasLooked) return ask.reply(this.from(ask));
        return ask.reply(
          ...['incidents', 'tickets', 'triggers'].map((of) => tool('list', { of })),
          ...pointedAt().map((id) => tool('inspect', { id })),
          ...this.lookAround(...pointedAt()),
        );
    }
  };

  private fails(ask: Ask): boolean {
    const text = ask.triggers.map((card) => String(card.text)).find((each) => this.failures.has(each));
    if (text === undefined) return false;
    ask.fail(this.failures.get(text)!, { message: `Could not process "${this.from(ask)}"` });
    if (this.failures.get(text) === 503) this.failures.delete(text);
    return true;
  }

  private decide({ id, kind, text }: Card, gossip: string): object[] {
    const usual = kind === 'candidate' ? { action: 'ignore' } : { action: 'reply', text: gossip };
    return [this.plans.get(String(text).split('\n')[0]!)?.(gossip) ?? usual]
      .flat()
      .map((each) => ({ trigger: id, why: gossip, ...each }));
  }

  private verdict(ask: Ask): Move {
    const { ticket } = ask.allCards.find(({ kind }) => kind === 'mandate')!;
    const { step } = ask.allCards.findLast(({ kind }) => kind === 'step')!;
    const verdict = this.drifting.has(String(ticket)) ? 'drifting' : 'progressing';
    return tool('verdict', { verdict, reason: this.from(ask), evidence: [{ step, quote: String(step) }] });
  }
}
