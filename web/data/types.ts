/** What the routes answer, as docs/api.md describes it. */
import type * as dashboard from '../../domain/dashboard';
import type * as incidents from '../../domain/incidents';
import type * as memories from '../../domain/memories';
import type { Role } from '../../domain/people';
import type { Mandate, TicketStatus } from '../../domain/tickets';
import type * as triggers from '../../domain/triggers';

/** A value as JSON brings it. */
type Sent<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Sent<T[Key]> } : T;

export interface List<T> {
  items: T[];
  next: string | null;
}

export type ChatMessage = Sent<dashboard.ChatMessage>;
export type Column = Sent<dashboard.Column>;
export type Moment = Sent<dashboard.Moment>;
export type Need = Sent<dashboard.Need>;
export type TicketLine = Sent<dashboard.TicketLine>;
export type Memory = Sent<memories.Memory>;
export type Incident = Sent<Omit<incidents.Incident, 'privateTo' | 'clean' | 'told' | 'rang' | 'threads'>>;
export type Trigger = Sent<Omit<triggers.Trigger, 'position' | 'chat' | 'room' | 'ref' | 'spill' | 'report'>>;

export interface Session {
  name: string;
  role: Role;
  /** What the agent answers to. */
  agent: string;
  /** Why a message would not be handled now. */
  problems: string[];
}

export interface Ticket {
  id: string;
  status: TicketStatus;
  waitsFor: string | null;
  pausedBy: string | null;
  takenOverBy: string | null;
  goal: string;
  thread: string;
  threads: string[];
  mandate: Mandate & { text: string };
  speculative: boolean;
  machine: string | null;
  workspace: string | null;
  folder: string | null;
  branch: string | null;
  pull: { repo: string; number: number; url: string; open: boolean } | null;
  subagents: Pick<TicketLine, 'id' | 'status' | 'goal'>[];
  jobs: { id: string; state: string }[];
  usage: { calls: number; input: number; cached: number; output: number; cost: number };
  workflowUrl: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface Hit {
  id: string;
  kind: 'message' | 'ticket' | 'memory';
  from: string;
  text: string;
}
