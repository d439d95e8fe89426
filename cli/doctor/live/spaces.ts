import { sameName } from '../../../domain/people/people.js';
import { Refusal } from '../../../domain/errors.js';
import type { Settings } from '../../../domain/settings/settings.js';

/** The settings with every space's repositories, mailboxes, calendars and MCP servers at the top, or with one space's alone. */
export function withListsOfSpaces(settings: Settings, only?: string): Settings {
  const entries = settings.spaces.filter(({ name }) => only === undefined || sameName(name, only));
  if (only !== undefined && entries.length === 0)
    throw new Refusal(`Settings list no space called ${JSON.stringify(only)}; check --space and SUPER_AGENT_SPACE.`);
  const holders = [...(entries[0] === settings.spaces[0] ? [settings] : []), ...entries];
  return {
    ...settings,
    repos: holders.flatMap(({ repos }) => repos),
    mailboxes: holders.flatMap(({ mailboxes }) => mailboxes),
    calendars: holders.flatMap(({ calendars }) => calendars),
    mcp: holders.flatMap(({ mcp }) => mcp),
  };
}
