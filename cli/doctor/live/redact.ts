/** Takes out of a report what should not be in a public bug: secrets, and whatever names the person or their team. */
import { homedir } from 'node:os';
import { providerAt } from '../../../domain/models/providers.js';
import { type Redact, redactor, redactShapes } from '../../../domain/secrets.js';
import type { Settings } from '../../../domain/settings/settings.js';
import type { Environment } from '../../../runtime/environment.js';
import { serverSecrets } from '../../../runtime/tokens.js';

/** Shorter keys are placeholders, such as "ollama". */
const SHORTEST_SECRET = 7;
const SAYS_NOTHING = /^(localhost|127\.0\.0\.1|\[::1\]|(api\.)?github\.com|slack\.com)$/;

/** The hosts that were configured. A provider's public one stays, but not a customer's own name under its domain. */
function privateHosts(env: Environment, { mailboxes, calendars, mcp }: Settings): string[] {
  const proxies = Object.entries(process.env).flatMap(([name, value]) =>
    /^(https?|all)_proxy$/i.test(name) && value ? (value.includes('://') ? value : `http://${value}`) : [],
  );
  const addresses = [
    ...Object.values(env),
    ...proxies,
    ...mailboxes.flatMap(({ imap, smtp }) => [imap, smtp]),
    ...calendars.flatMap(({ ics, caldav }) => [ics, caldav]),
    ...mcp.map(({ url }) => url),
  ];
  return addresses.flatMap((address) => {
    const { hostname = '', href = '' } = URL.parse(String(address)) ?? {};
    const isPublic = /^((api|generativelanguage)\.)?[\w-]+\.[a-z]+$/.test(hostname) && providerAt(href) !== undefined;
    return !hostname || isPublic || SAYS_NOTHING.test(hostname) ? [] : hostname;
  });
}

/** Each whole name, in any case, longest first. */
function withoutNames(labels: [name: string, label: string][]): Redact {
  const patterns = labels
    .sort(([a], [b]) => b.length - a.length)
    .map(([name, label]) => [RegExp(`(?<!\\w)${name.replace(/\W/g, '\\$&')}(?!\\w)`, 'gi'), label] as const);
  return (text) => patterns.reduce((rest, [pattern, label]) => rest.replace(pattern, label), text);
}

export function reportRedactor(env: Environment, settings: Settings): Redact {
  const secrets = redactor(serverSecrets(env));
  // Those are only the long ones. A short secret is taken out where it stands as a word of its own.
  const keys = Object.entries(env).filter(([name, value]) => value && /_(KEY|TOKEN|SECRET)$|^MAILBOX_/.test(name));
  const names = withoutNames([
    ...keys.flatMap(([name, value]): [string, string][] =>
      String(value).length < SHORTEST_SECRET ? [] : [[String(value), `[${name}]`]],
    ),
    ...privateHosts(env, settings).map((host): [string, string] => [host, '[host]']),
    ...settings.repos.map(({ name }, index): [string, string] => [name, `[repository ${index + 1}]`]),
    [env.SUPER_AGENT_HOME, '[home]'],
    ...(homedir().length > 1 ? [[homedir(), '~'] as [string, string]] : []),
  ]);
  return (text) =>
    names(
      redactShapes(secrets(text))
        .replace(/(\/\/)[^\s/@]+@/g, '$1[login]@')
        .replace(/(https?:\/\/[^\s?]+\?)[^\s"')]+/g, '$1[query]')
        .replace(/[\w.+-]+@[\w-]+(\.[\w-]+)+/g, '[address]')
        // Providers quote the ends of a wrong key, and the id of the account that has passed a limit.
        .replace(/[\w-]*\*{3,}[\w-]*|\b(org|proj|user)[-_](?=[a-z]*[A-Z\d])\w{12,}/g, '[redacted]'),
    );
}
