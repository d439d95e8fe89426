/** Files of variables: a person's `.env`, and the one in the home to which the first run and `init` save. */
import { parse } from 'dotenv';
import { Refusal } from '../domain/errors.js';
import { ANTHROPIC_URL } from '../domain/models/providers.js';

export type Variables = Record<string, string>;

export const KEYS_FILE = 'keys.env';

/**
 * Matches the variables of models and channels. Only the server's parts read them, so they can change while the other
 * parts keep running.
 */
export const OF_SERVICES =
  /^(OPENAI|ANTHROPIC|GITHUB|SLACK|FEISHU|MAILBOX|CALENDAR|MCP)_|^SUPER_AGENT_(\w+_)?(MODEL|API_KEY|BASE_URL)$/;

export function withoutBlanks(given: Record<string, string | undefined>): Variables {
  return Object.fromEntries(
    Object.entries(given).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

/**
 * Matches a line that sets one of Super-agent's variables. The file may serve other programs too, whose lines are not
 * checked.
 */
const OUR_LINE =
  /^\s*(?:export\s+|set\s+|\$env:)?((?:SUPER_AGENT|OPENAI|GITHUB|SLACK|FEISHU|MAILBOX|CALENDAR|MCP|TEMPORAL)_\w+|ANTHROPIC_(?:API_KEY|BASE_URL)\w*|DATABASE_URL)(.*)/;

/**
 * Describes a mistake for which dotenv would silently skip or truncate the line. The message quotes no value, since
 * most are secrets.
 */
function mistakeIn(line: string): string | undefined {
  const [, name, rest = ''] = OUR_LINE.exec(line) ?? [];
  if (!name) return undefined;
  if (!(name in parse(line))) return `write it as ${name}=value`;
  if (/^\s*[=:]\s*[“”‘’]/.test(rest)) return `${name} is in typographic quotes; use plain ones`;
  if (/^\s*[=:]\s*[^\s'"`#][^#]*(?<!\s)#/.test(rest)) return `${name} would end at its #; put the value in 'quotes'`;
  return undefined;
}

export function parseEnvFile(text: string, file: string): Variables {
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const mistake = mistakeIn(line);
    if (mistake) throw new Refusal(`${file}, line ${index + 1}: ${mistake}.`);
  }
  return withoutBlanks(parse(text));
}

export function formatEnvFile(variables: Variables): string {
  const lines = Object.entries(variables).map(([name, value]) => {
    const line = ["'", '`', '"']
      .map((quote) => `${name}=${quote}${value}${quote}`)
      .find((each) => parse(each)[name] === value && !value.includes(each.at(-1)!));
    if (!line) throw new Refusal(`${name} has every kind of quotation mark in it; set it in the environment instead.`);
    return `${line}\n`;
  });
  return lines.join('');
}

/** Whether the given variables choose a provider, and so take the place of the saved one. */
export function choosesProvider(given: Variables, saved: Variables): boolean {
  if (given.SUPER_AGENT_MODEL && (given.OPENAI_BASE_URL ?? given.OPENAI_API_KEY)) return true;
  const namesClaude = ({ SUPER_AGENT_MODEL: model }: Variables) => model?.startsWith('claude-') === true;
  // Whoever has saved a gateway to Claude may name another Claude, and hold Anthropic's key for other programs.
  const hasGateway = namesClaude(saved) && !saved.OPENAI_BASE_URL?.startsWith(ANTHROPIC_URL);
  return Boolean(given.ANTHROPIC_API_KEY) && namesClaude(given) && !hasGateway;
}

/**
 * A provider's address and its key are only ever taken together. Many shells hold an OPENAI_API_KEY for other programs,
 * and that must not be sent to the saved provider.
 */
export function overSaved(given: Variables, saved: Variables): Variables {
  const withoutProvider = ({ OPENAI_BASE_URL, OPENAI_API_KEY, ...rest }: Variables) => rest;
  const services = Object.fromEntries(Object.entries(saved).filter(([name]) => OF_SERVICES.test(name)));
  if (!services.OPENAI_BASE_URL) return { ...services, ...given };
  return choosesProvider(given, saved)
    ? { ...withoutProvider(services), ...given }
    : { ...services, ...withoutProvider(given) };
}
