/** Short names for what the routes answer. The shapes themselves are declared once, in domain/api/. */
import { ACCESS_API } from '../../domain/api/access.js';
import { BOARD } from '../../domain/api/board.js';
import { MACHINES } from '../../domain/api/machines.js';
import { MEMORY } from '../../domain/api/memory.js';
import { MESSAGES } from '../../domain/api/messages.js';
import { NEEDS } from '../../domain/api/needs.js';
import type { AnswerOf, ItemOf } from '../../domain/api/operation.js';
import { PEOPLE } from '../../domain/api/people.js';
import { SETTINGS } from '../../domain/api/settings.js';
import { SYSTEM } from '../../domain/api/system.js';
import { TICKETS } from '../../domain/api/tickets.js';
import { TRIGGERS } from '../../domain/api/triggers.js';
import { WATCHDOG_API } from '../../domain/api/watchdog.js';
import { WORK } from '../../domain/api/work.js';

export interface List<T> {
  items: T[];
  next: string | null;
}

export type Session = AnswerOf<typeof ACCESS_API.getSession>;
export type Person = ItemOf<typeof PEOPLE.listPeople>;
export type Need = ItemOf<typeof NEEDS.listNeeds>;
export type Place = AnswerOf<typeof BOARD.locate>;

export type ChatMessage = ItemOf<typeof BOARD.getConversation>;
export type Thread = AnswerOf<typeof MESSAGES.getThread>;
export type Trigger = AnswerOf<typeof TRIGGERS.getTrigger>;

export type Column = ItemOf<typeof BOARD.getBoard>;
export type TicketLine = ItemOf<typeof BOARD.listColumn>;
export type Ticket = AnswerOf<typeof TICKETS.getTicket>;
export type Moment = ItemOf<typeof BOARD.getTimeline>;
export type Diff = AnswerOf<typeof WORK.getTicketDiff>;
export type JobOutput = AnswerOf<typeof WORK.getJobOutput>;

export type Hit = ItemOf<typeof MEMORY.search>;
export type Memory = ItemOf<typeof MEMORY.listMemories>;
export type Routine = ItemOf<typeof MEMORY.listRoutines>;
export type SettingsVersion = ItemOf<typeof SETTINGS.listSettingsVersions>;

export type Hour = ItemOf<typeof SYSTEM.listMeasures>;
export type Machine = ItemOf<typeof MACHINES.listMachines>;
export type Source = ItemOf<typeof SYSTEM.listSources>;
export type Incident = AnswerOf<typeof WATCHDOG_API.getIncident>;
export type Watchdog = AnswerOf<typeof WATCHDOG_API.getWatchdog>;
