/** What owners are told of an incident. */
import type { Settings } from '../settings/settings.js';
import { type Handling, type Incident, type IncidentState, KINDS } from './incidents.js';

const joined = new Intl.ListFormat('en');

export type Announced = Pick<Incident, 'id' | 'kind' | 'subject' | 'state' | 'text' | 'repairs'> &
  Partial<Pick<Incident, 'ticket' | 'privateTo'>>;

/** `known` says that the owners have heard of the incident, and so must also hear of its end. */
export const isWorthTelling = ({ watchdog }: Settings, state: IncidentState, known: boolean): boolean =>
  known || state === 'escalated' || watchdog.announce === 'all';

export function remedyFor({ kind, ticket, privateTo }: Pick<Announced, 'kind' | 'ticket' | 'privateTo'>): string {
  const { remedy, ifPrivate = remedy }: Handling = KINDS[kind];
  return (privateTo ? ifPrivate : remedy).replaceAll('{ticket}', ticket ?? '');
}

/** What people are told when an incident needs them, or is over. `known` says that they have heard of it before. */
export function announcement({ id, kind, state, text, repairs, ticket, privateTo }: Announced, known: boolean): string {
  const done = repairs.length > 0 ? ` I ${joined.format(new Set(repairs.map((repair) => repair.text)))}.` : '';
  if (state !== 'closed') return `${id} needs you. ${text}${done} ${remedyFor({ kind, ticket, privateTo })}`;
  return known ? `${id} is over.` : `${id} is over. ${text}${done}`;
}
