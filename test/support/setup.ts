import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Agent } from './agent.js';
import { type Ask, tool } from './model.js';

export const NO_MODEL = {
  SUPER_AGENT_MODEL: undefined,
  OPENAI_BASE_URL: undefined,
  OPENAI_API_KEY: undefined,
  NODE_OPTIONS: `--import=${new URL('./loopback-only.js', import.meta.url).href}`,
};

/** Plays the model in the first run's check. The one named "chatty" cannot call tools. */
export function answerCheck(ask: Ask): void {
  if (!ask.tools.includes('confirm')) return;
  const number = Number(/\d+/.exec(String(ask.cards[0]!.text)));
  ask.reply(ask.body.model === 'chatty' ? `Sure: ${number}.` : tool('confirm', { number }));
}

/** The files in the home that hold this text, the database's and Temporal's included. */
export function filesHolding({ home }: Agent, text: string): string[] {
  return readdirSync(home, { recursive: true, encoding: 'utf8' })
    .map((name) => join(home, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile() && readFileSync(file).includes(text))
    .map((file) => relative(home, file));
}
