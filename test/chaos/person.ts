import { setTimeout as sleep } from 'node:timers/promises';
import type { Line, Receipt } from './channels.js';
import type { Commands } from './commands.js';
import type { Stage } from './stage.js';
import { type Message, type Story, WORDS } from './workload.js';

const RETRY_MS = 700;
const LOOK_MS = 1000;

/** Plays the people's side of one story, and keeps what they were promised. */
export class Person {
  readonly acknowledged: (Receipt & { text: string })[] = [];
  /** From the first message to the last reply. */
  tookMs?: number;

  constructor(
    readonly story: Story,
    readonly line: Line,
    private readonly stage: Stage,
    private readonly commands: Commands,
  ) {}

  async play(): Promise<void> {
    const { story, stage } = this;
    const began = Date.now();
    if (story.replies.length > 0) stage.underWay.add(story.name);
    const repeats = await this.speak();
    if ((await this.hears(story.replies)) && story.replies.length > 0) this.tookMs = Date.now() - began;
    stage.underWay.delete(story.name);
    await Promise.all(repeats);
  }

  /** Returns the second deliveries, which may be long in coming. */
  private async speak(): Promise<Promise<void>[]> {
    const { story, stage, line } = this;
    const repeats: Promise<void>[] = [];
    let overtaken: (() => Promise<boolean>) | undefined;
    for (const [index, message] of story.messages.entries()) {
      if (!(await this.isTimeFor(message))) break;
      const { text, againAfterMs } = message;
      const attempt = line.write(text);
      const deliver = () => this.deliver(text, attempt);
      if (story.reordered && index === 0) {
        overtaken = deliver;
        continue;
      }
      if (againAfterMs !== undefined)
        repeats.push(
          sleep(againAfterMs).then(async () => void ((await deliver()) && stage.land('duplicate delivery'))),
        );
      await deliver();
      if (await overtaken?.()) stage.land('reordered delivery');
      overtaken = undefined;
    }
    return repeats;
  }

  private async isTimeFor({ after }: Message): Promise<boolean> {
    const { story, stage, commands } = this;
    if (after === 'command') return stage.until(() => commands.starts(story.commands[0]!) > 0);
    return after === undefined || this.hears([WORDS.question(story.name)]);
  }

  /** Tries until it is acknowledged, as a channel does. */
  private deliver(text: string, attempt: ReturnType<Line['write']>): Promise<boolean> {
    return this.stage.until(async () => {
      const receipt = await attempt();
      if (!receipt) return false;
      this.acknowledged.push({ text, trigger: receipt.trigger });
      this.stage.cues.emit('acknowledged');
      return true;
    }, RETRY_MS);
  }

  private hears(replies: string[]): Promise<boolean> {
    return this.stage.until(async () => {
      const heard = replies.length > 0 ? await this.line.heard() : [];
      return replies.every((reply) => heard?.some((text) => text.startsWith(reply)));
    }, LOOK_MS);
  }
}
