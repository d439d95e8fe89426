/**
 * Alarms are the incidents that no patrol can find, such as a database that is down. They are kept in a file, and sent
 * directly instead of through the outbox.
 */
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Channel } from '../../channels/channel.js';
import { messageOf } from '../../domain/errors.js';
import { newId } from '../../domain/ids.js';
import type { Language } from '../../domain/language.js';
import { nameOf, ownersOf, personNamed } from '../../domain/people/people.js';
import { parseStoredSettings } from '../../domain/settings/stored.js';
import { type Announced, isWorthTelling } from '../../domain/watchdog/announcements.js';
import type { Finding } from '../../domain/watchdog/findings.js';
import type { IncidentKind } from '../../domain/watchdog/incidents.js';
import { restartedPart } from '../../domain/watchdog/repair-texts.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { privateFolder, readRecord, writeRecord } from '../../runtime/files.js';
import { log } from '../../runtime/log.js';
import { askToRestart, tellOperator } from '../../runtime/part.js';
import type { Database } from '../../store/database.js';
import { directRoutes, type Progress, type Route } from './direct-routes.js';

interface Alarm extends Announced {
  evidence: string[];
  openedAt: string;
  closedAt?: string;
  /** How far each route has been told, by the route's name. */
  routes: Record<string, Progress>;
}

interface Kept {
  yaml: string;
  /** Each owner's language, by their name, since the database that knows it may be what is down. */
  languages?: Record<string, Language>;
  alarms: Alarm[];
}

/** How long after an alarm has closed a failing route is still retried, to tell it that the alarm is over. */
const LINGER_MS = 3_600_000;

export class Alarms {
  /** The settings as they were last read, so that the owners are known while the database is down. */
  settings = parseStoredSettings('');
  private readonly file: string;
  private readonly kept: Kept = { yaml: '', alarms: [] };

  constructor(
    private readonly env: Environment,
    private readonly channels: Channel[],
  ) {
    this.file = inHome(env, 'watchdog.json');
    privateFolder(dirname(this.file));
    try {
      this.kept = readRecord(this.file) ?? this.kept;
      this.settings = parseStoredSettings(this.kept.yaml);
    } catch (error) {
      this.kept = { yaml: '', alarms: [] };
      tellOperator(`${this.file} is damaged (${messageOf(error)}), and is made anew. An alarm may be repeated.`);
    }
  }

  /**
   * Opens or escalates an alarm. If `start` runs the failed store, it is restarted once, and a person is told only if
   * that has not helped.
   */
  noteDown({ kind, subject, words, evidence = [], part }: Finding): void {
    const { every, ladder, patience } = this.settings.watchdog;
    const known = this.open(kind);
    if (every === null || known?.state === 'escalated') return;
    if (known) {
      if (Date.now() - Date.parse(known.repairs[0]!.at) < patience) return;
      known.state = 'escalated';
      return this.save();
    }
    const restarted = part !== undefined && ladder.includes('rebuild') && askToRestart(part) && restartedPart(part);
    this.kept.alarms.push({
      id: newId('inc'),
      kind,
      subject,
      state: restarted ? 'repairing' : 'escalated',
      text: words.en,
      words,
      evidence,
      repairs: restarted
        ? [{ at: new Date().toISOString(), rung: 'rebuild', text: restarted.en, words: restarted }]
        : [],
      openedAt: new Date().toISOString(),
      routes: {},
    });
    this.save();
  }

  noteUp(kind: IncidentKind): void {
    const alarm = this.open(kind);
    if (!alarm) return;
    Object.assign(alarm, { state: 'closed', closedAt: new Date().toISOString() });
    this.save();
  }

  /**
   * Reads the settings, and records the alarms as incidents. Owners who have no direct route hear from the next patrol.
   */
  async exchange(db: Database<'settings' | 'incidents' | 'languages'>): Promise<void> {
    const { yaml } = await db.read.settings.newest();
    const directory = await db.read.settings.whole();
    const languages: Kept['languages'] = {};
    for (const owner of ownersOf(directory)) languages[nameOf(directory, owner)] = await db.read.languages.of(owner);
    if (yaml !== this.kept.yaml || !isDeepStrictEqual(languages, this.kept.languages)) {
      Object.assign(this.kept, { yaml, languages });
      this.settings = parseStoredSettings(yaml);
      this.save();
    }
    for (const alarm of [...this.kept.alarms]) {
      const threads = Object.fromEntries(
        this.routes().flatMap(({ owner }) => (owner ? [[personNamed(directory, owner).id, null]] : [])),
      );
      const { state, closedAt } = alarm;
      await db.transaction((tx) =>
        tx.incidents.save({
          ...alarm,
          state,
          openedAt: new Date(alarm.openedAt),
          closedAt: null,
          rang: state,
          threads,
        }),
      );
      if (!closedAt || (this.untold(alarm).length > 0 && Date.now() - Date.parse(closedAt) < LINGER_MS)) continue;
      this.kept.alarms = this.kept.alarms.filter((each) => each !== alarm);
      this.save();
    }
  }

  /**
   * Sends each alarm's present state on every route that has not had it. A route that fails is tried again at the next
   * call.
   */
  async raise(): Promise<void> {
    for (const alarm of this.kept.alarms) {
      const told = this.untold(alarm).map(async (route) => {
        const progress = (alarm.routes[route.name] ??= {});
        const asItIs = { ...alarm };
        try {
          await route.tell(asItIs, progress, () => this.save());
          progress.told = asItIs.state;
          this.save();
        } catch (error) {
          log.error({ incident: alarm.id, route: route.name, problem: messageOf(error) }, 'Could not raise the alarm');
        }
      });
      await Promise.all(told);
    }
  }

  private open(kind: IncidentKind): Alarm | undefined {
    return this.kept.alarms.find((alarm) => alarm.kind === kind && alarm.state !== 'closed');
  }

  /** A full disk is a likely cause of the alarm, and must not silence it. */
  private save(): void {
    try {
      writeRecord(this.file, this.kept);
    } catch (error) {
      log.error({ problem: messageOf(error) }, `Could not write ${this.file}; a restart may repeat an alarm`);
    }
  }

  private routes(): Route[] {
    return directRoutes(this.env.SUPER_AGENT_ALARM_URL, this.channels, this.settings, this.kept.languages);
  }

  private untold({ state, routes }: Alarm): Route[] {
    return this.routes().filter(({ name }) => {
      const told = routes[name]?.told;
      return state !== 'repairing' && told !== state && isWorthTelling(this.settings, state, told !== undefined);
    });
  }
}
