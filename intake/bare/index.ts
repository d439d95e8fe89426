/**
 * Bare commands, such as "stop" or "approve" with nothing around them. They need no model and no Router, and are
 * carried out in the transaction that takes the message in.
 */
import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import type { Slice } from '../../store/database.js';
import { obeyChange } from './change.js';
import { obeyContinue } from './continue.js';
import { obeyDraft } from './draft.js';
import { tellStatus } from './status.js';
import { obeyStop } from './stop.js';
import { explainApproving, obeyVerdict } from './verdict.js';

const VERBS = {
  stop: obeyStop,
  continue: obeyContinue,
  status: tellStatus,
  approve: obeyVerdict,
  deny: obeyVerdict,
  yes: explainApproving,
  send: obeyDraft,
  discard: obeyDraft,
  apply: obeyChange,
  undo: obeyChange,
};

export type BareTables =
  | 'tickets'
  | 'triggers'
  | 'threads'
  | 'deliveries'
  | 'stops'
  | 'budgetWaits'
  | 'outbox'
  | 'settings'
  | 'usage'
  | 'jobs'
  | 'approvals'
  | 'sources'
  | 'drafts'
  | 'proposals'
  | 'pauses'
  | 'incidents'
  | 'machines';

/** Returns the outcome, for the Trigger's record, or undefined if the message is an ordinary one after all. */
export function obey(
  tx: Slice<BareTables>,
  trigger: Trigger,
  command: BareCommand,
  circumstances: CommandContext,
): Promise<Outcome | undefined> {
  return VERBS[command.verb](tx, trigger, command, circumstances);
}
