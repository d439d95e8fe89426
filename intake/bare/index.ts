/**
 * Bare commands, such as "stop" or "approve" with nothing around them. They need no model and no Router, and are
 * carried out in the transaction that takes the message in.
 */
import { type CommandContext, parseBareCommand } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import { parseSharingCommand } from '../../domain/messages/sharing-commands.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { readerOfAuthor } from '../../domain/people/access.js';
import type { Slice } from '../../store/database.js';
import { obeyChange } from './change.js';
import { obeyContinue } from './continue.js';
import { obeyDraft } from './draft.js';
import { obeyJoin } from './join.js';
import { obeyPlainAnswer } from './plain-answer.js';
import { obeySharing, refuse } from './sharing.js';
import { obeySpace } from './space.js';
import { tellStatus } from './status.js';
import { obeyStop } from './stop.js';
import { obeyVerdict } from './verdict.js';

const VERBS = {
  stop: obeyStop,
  continue: obeyContinue,
  status: tellStatus,
  join: obeyJoin,
  approve: obeyVerdict,
  deny: obeyVerdict,

  send: obeyDraft,
  discard: obeyDraft,
  apply: obeyChange,
  undo: obeyChange,
};

export type BareTables =
  | 'tickets'
  | 'triggers'
  | 'threads'
  | 'messages'
  | 'languages'
  | 'approvalRequests'
  | 'deliveries'
  | 'stops'
  | 'previews'
  | 'sameWork'
  | 'subscriptions'
  | 'sharing'
  | 'handovers'
  | 'budgetWaits'
  | 'outbox'
  | 'settings'
  | 'spaces'
  | 'placing'
  | 'usage'
  | 'jobs'
  | 'approvals'
  | 'merges'
  | 'sources'
  | 'drafts'
  | 'proposals'
  | 'setUpProposals'
  | 'ownSettings'
  | 'pauses'
  | 'incidents'
  | 'machines';

interface Said {
  text: string;
  /** Another name by which the text may address the agent. */
  alias?: string;
  /** The Ticket that its author has picked, other than by replying to a message. */
  about?: string;
}

/** These commands apply to the Ticket that their author has picked, if they name none. */
const ON_ONE_TICKET = ['stop', 'continue', 'status'];

/** Returns the outcome, for the Trigger's record, or undefined if the message is an ordinary one. */
export async function obey(
  tx: Slice<BareTables>,
  trigger: Trigger,
  { text, alias, about }: Said,
  context: CommandContext,
): Promise<Outcome | undefined> {
  const names = [(await tx.settings.current()).name, ...(alias ? [alias] : [])];
  const ofSpace = await obeySpace(tx, trigger, { text, names }, context);
  if (ofSpace) return ofSpace;
  const sharing = parseSharingCommand(text, names);
  if (sharing) return obeySharing(tx, trigger, { ...sharing, target: sharing.target ?? about }, context);
  const command = parseBareCommand(text, names.join(' '));
  if (!command || command.verb === 'yes') return obeyPlainAnswer(tx, trigger, { text, names, command }, context);
  const [spokenOf, another] = context.replied?.tickets ?? [];
  const picked = ON_ONE_TICKET.includes(command.verb) ? (about ?? (another ? undefined : spokenOf)) : undefined;
  const target = command.target ?? picked;
  const steers = target && (command.verb === 'stop' || command.verb === 'continue');
  const onlySees = steers && (await tx.sharing.whyOnlySee(target, readerOfAuthor(trigger)));
  if (onlySees) return refuse(tx, trigger, onlySees);
  return VERBS[command.verb](tx, trigger, { ...command, target }, context);
}
