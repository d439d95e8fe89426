import { Problem, Refusal } from '../../domain/errors.js';
import { onDemand } from '../../domain/machines/machines.js';
import { identify, type IdsByName, withIds } from '../../domain/people/identify.js';
import { requireDistinct } from '../../domain/people/identities.js';
import { isOperatorListed, nameKey, nameOf, type PersonRecord, sameName } from '../../domain/people/people.js';
import { editSettings } from '../../domain/settings/edits.js';
import { withFirstRunSettings } from '../../domain/settings/first-run.js';
import { staleReferences } from '../../domain/settings/rename.js';
import { parseSettings, type Settings } from '../../domain/settings/settings.js';
import { parseStoredSettings } from '../../domain/settings/stored.js';
import { unmatchedSetUps } from '../../domain/settings/unmatched-set-ups.js';
import type { SpaceRecord } from '../../domain/spaces/identify.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { noticesOfSpaces } from '../../domain/spaces/notices.js';
import type { KnownSpaces } from '../../domain/spaces/sources.js';
import { SpaceGone, spacesOf } from '../../domain/spaces/spaces.js';
import { machinesView } from '../machines/machines.js';
import { dismissPeers } from '../peers/leaving.js';
import { auditTable } from '../people/audit.js';
import { peopleTable } from '../people/people.js';
import { spacesTable } from '../spaces/registry.js';
import { WRITE_LOCK } from '../spaces/schemas.js';
import { json, only, type Session, StoreUnavailable } from '../sql.js';
import { readNewest } from './newest.js';

export interface SettingsVersion {
  /** The version is zero until something is saved. */
  version: number;
  yaml: string;
}

export interface Saved extends SettingsVersion {
  /** What the change left in doubt, and how to settle it. */
  notices: string[];
}

interface SaveOptions {
  /** The id of the person who saves, or else the source. */
  by?: string;
  /** Who is meant by a name, where the way in which the change was made leaves no doubt. */
  known?: IdsByName;
  /** A known person is saving, so a new owner in the list is their colleague, and not the operator's own name. */
  byPerson?: boolean;
}

// Settings are read for every message and change rarely.
let parsed: ({ yaml: string; people: string; records: string; whole: Settings } & KnownSpaces) | undefined;

export function settingsTable(session: Session) {
  const { sql, newestSettings } = session;
  const people = peopleTable(session);

  const read = () => newestSettings.get(() => readNewest(sql));

  async function newest(): Promise<SettingsVersion> {
    const { version, yaml } = await read();
    return { version, yaml };
  }

  async function state() {
    const { yaml, version, people: known, spaces: records } = await read();
    if (yaml !== parsed?.yaml || known !== parsed.people || records !== parsed.records) {
      const whole = withIds(parseStoredSettings(yaml), JSON.parse(known) as PersonRecord[]);
      const stored = JSON.parse(records) as SpaceRecord[];
      parsed = { yaml, people: known, records, whole, stored, spaces: spacesOf(whole, stored) };
    }
    return { ...parsed, version };
  }

  async function current(): Promise<Settings & { version: number }> {
    const { spaces, version } = await state();
    const own = spaces.find(({ key }) => key === session.space);
    if (!own) throw new SpaceGone();
    return { ...own.settings, version };
  }

  async function whole(): Promise<Settings & { version: number }> {
    const { whole: settings, version } = await state();
    return { ...settings, version };
  }

  /** Settings change under the first space's lock. Another space takes it late, so what it has read may be out of date. */
  async function lockForChange(): Promise<void> {
    if (session.space === FIRST_SPACE) return;
    const { version } = await read();
    await sql`SELECT pg_advisory_xact_lock(${WRITE_LOCK})`;
    newestSettings.end();
    if ((await read()).version !== version)
      throw new StoreUnavailable(undefined, 'Settings were being changed at the same moment; try again.');
  }

  /** Only new entries are checked, so that a change of something else does not repeat the warning. */
  async function doubtfulSetUps(before: Settings, after: Settings): Promise<string[]> {
    const added = after.workspaces.filter(
      ({ name, machine }) => !before.workspaces.some((each) => each.name === name && each.machine === machine),
    );
    if (added.length === 0) return [];
    const machines = [...(await machinesView(session).list()), ...after.machines.onDemand.map(onDemand)];
    return unmatchedSetUps(
      added,
      machines.map((each) => ({ ...each, workspaces: each.workspaces.map(({ name }) => name) })),
    );
  }

  /** Brings this space's own tables in step with the settings. */
  async function takeUp(): Promise<void> {
    await machinesView(session).learnNames(await current());
    await dismissPeers(session, (await state()).spaces);
  }

  /** Refuses a document with a mistake, so that what is stored always parses. */
  async function save(
    yaml: string,
    source: string,
    { by = source, known, byPerson }: SaveOptions = {},
  ): Promise<Saved> {
    const { people: entries, spaces: spaceEntries } = parseSettings(yaml);
    await lockForChange();
    const last = await newest();
    if (last.yaml === yaml) return { ...last, notices: [] };
    requireDistinct(entries);

    const [earlier, ownBefore] = [await state(), await current()];
    const before = earlier.whole;
    // The operator may have written in another space, where this transaction cannot look.
    const operatorIsFree = !byPerson && earlier.spaces.length === 1 && !(await people.hasWritten(before.operator));
    const { ids, operator, notices } = identify({
      before,
      after: entries,
      records: await people.all(),
      known,
      operatorIsFree,
      byOperator: by === before.operator,
    });
    const listed = entries.map(({ name }, index) => ({ id: ids[index]!, name }));
    await people.relist(listed, operator);
    await spacesTable(session).relist(spaceEntries, before.spaces.length > 0);
    const idsByName = Object.fromEntries(listed.map(({ id, name }) => [nameKey(name), id]));
    const saved = only(
      await sql<SettingsVersion>`
        INSERT INTO settings (yaml, source, people) VALUES (${yaml}, ${source}, ${json(idsByName)}) RETURNING version, yaml`,
    );

    const [later, ownAfter] = [await state(), await current()];
    await spacesTable(session).keepSources(earlier.spaces, later);
    await takeUp();
    await auditTable(session).add(by, 'settings changed', `version ${saved.version}`, { source });
    // Waiting work may be able to go on with the new settings, such as more slots or a larger budget.
    await spacesTable(session).restartInAll('sweep');
    return {
      ...saved,
      notices: [
        ...notices,
        ...staleReferences(before, later.whole),
        ...noticesOfSpaces(earlier, later),
        ...(await doubtfulSetUps(ownBefore, ownAfter)),
      ],
    };
  }

  /** An instance is new until it has had a Ticket, because nothing can rely on its branches before that. */
  const isNew = async () => (await sql`SELECT FROM tickets LIMIT 1`).length === 0;

  return {
    newest,
    /** The settings as this space sees them: its own people, lists, prompts and limits. */
    current,
    /** The settings of the instance, for what concerns its directory of people and spaces. */
    whole,
    directory: (): Promise<{ whole: Settings } & KnownSpaces> => state(),
    save,
    takeUp,
    isNew,

    /** Turns on what a new instance gets. It changes nothing in one that is in use. */
    async applyFirstRun(): Promise<void> {
      if (await isNew()) await save(withFirstRunSettings((await newest()).yaml), 'the first run');
    },

    /** Whom each name meant in a version. It is empty for a version from before people had ids. */
    async idsIn(version: number): Promise<IdsByName> {
      return (
        (await sql<{ people: IdsByName }>`SELECT people FROM settings WHERE version = ${version}`)[0]?.people ?? {}
      );
    },

    /** The holder of the instance's token says who they are. They are added to `people` unless they are there. */
    async nameOperator(name: string): Promise<string[]> {
      const { whole: settings, spaces } = await state();
      const { operator } = settings;
      const listed = settings.people.find((person) => person.id === name || sameName(person.name, name));
      if (listed?.id === operator) return [];
      if (isOperatorListed(settings))
        throw new Problem(
          409,
          `The instance's token is ${nameOf(settings, operator)}'s. To change that name, edit it in settings.`,
        );
      if (listed && listed.role !== 'owner')
        throw new Refusal(
          `${listed.name} is a ${listed.role}, and the instance's token is an owner's. If that is you, make ${listed.name} an owner first; otherwise give your own name.`,
        );

      if (listed && listed.id !== name && (await people.hasWritten(operator)) && (await people.isInUse(listed.id)))
        throw new Refusal(
          `${listed.name} has written or has a token already, and your chat would become theirs for good. If you are ${listed.name}, give the id ${listed.id} in place of the name; otherwise give your own name.`,
        );

      if (listed && spaces.length > 1)
        throw new Refusal(
          `Two people's chats cannot be joined once there are spaces. Give a name that is not listed yet.`,
        );
      await lockForChange();
      await auditTable(session).add(operator, 'operator named', listed?.name ?? name);
      if (listed) return people.mergeOperator(operator, listed.id).then(() => []);
      const yaml = editSettings((await newest()).yaml, {
        op: 'append',
        path: ['people'],
        value: { name, role: 'owner' },
      });
      return (await save(yaml, name, { by: operator, known: { [nameKey(name)]: operator } })).notices;
    },

    async newestFrom(source: string): Promise<SettingsVersion | undefined> {
      return (
        await sql<SettingsVersion>`SELECT version, yaml FROM settings WHERE source = ${source} ORDER BY version DESC LIMIT 1`
      )[0];
    },

    /** The file that settings have last come from, if any. */
    async newestFile(): Promise<string | undefined> {
      return (
        await sql<{
          source: string;
        }>`SELECT source FROM settings WHERE starts_with(source, '/') ORDER BY version DESC LIMIT 1`
      )[0]?.source;
    },

    /** Lists the versions, newest first. */
    versions(before: number | undefined, limit: number) {
      return sql<SettingsVersion & { source: string; at: Date }>`
        SELECT version, yaml, source, at FROM settings WHERE ${before}::int IS NULL OR version < ${before} ORDER BY version DESC LIMIT ${limit}`;
    },
  };
}
