import type { Words } from '../../domain/language.js';
import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { carryOver } from '../../domain/settings/edits.js';
import { withOwnKeys } from '../../domain/spaces/own-part.js';
import {
  cannotChangeHere,
  changeApplied,
  changedSince,
  changeUndone,
  noChangeHere,
  noSuchChange,
  nothingToDo,
  ONLY_OWNERS_CHANGE,
  RELAYED_CHANGES_NOTHING,
} from '../../domain/watchdog/change-texts.js';
import { TUNABLE } from '../../domain/watchdog/tuning.js';
import type { Slice } from '../../store/database.js';
import { obeySetUp, type SetUpTables } from './set-up.js';

type Tx = Slice<SetUpTables | 'threads'>;

/** Applies or undoes a change of settings. A model reads what anyone wrote, so it can only offer one. */
export async function obeyChange(
  tx: Tx,
  trigger: Trigger,
  { verb, target }: BareCommand,
  { relayed }: CommandContext,
): Promise<Outcome | undefined> {
  const { thread, author, role } = trigger;
  if (!target && !(await tx.threads.get(thread)).watchdog) return undefined;
  const undoes = verb === 'undo';
  const change = await (target ? tx.proposals.find(target) : tx.proposals.newest(thread, { applied: undoes }));
  // A guest is not told which project a proposal is about.
  if (change?.project && role !== 'guest')
    return obeySetUp(tx, trigger, { ...change, project: change.project }, { undoes, relayed });

  const refuse = (why: Words) => tx.outbox.say(trigger, why).then((): Outcome => ({ kind: 'refused', why: why.en }));
  if (role !== 'owner') return refuse(ONLY_OWNERS_CHANGE);
  if (relayed) return refuse(RELAYED_CHANGES_NOTHING);
  if (!change) return refuse(target ? noSuchChange(target) : noChangeHere(undoes));
  const { id, before, after, applied } = change;
  if (applied !== undoes) return refuse(nothingToDo(id, applied));
  const present = await tx.ownSettings.text();
  // What is applied must be exactly what was shown. An undo may keep the changes that were made since.
  const to = undoes ? carryOver(after, before, present) : present === before ? after : undefined;
  if (to === undefined) return refuse(changedSince(id));
  const yaml = await tx.ownSettings.edited((_whole, own) => (own ? withOwnKeys(own, to, TUNABLE) : to));
  if (yaml === undefined) return refuse(cannotChangeHere(id));

  const { version } = await tx.settings.save(yaml, undoes ? `undoing ${id}` : id, { by: author });
  await tx.proposals.mark(id, !undoes);
  const file = await tx.settings.newestFile();
  await tx.outbox.say(trigger, undoes ? changeUndone(id, version) : changeApplied(id, version, file));
  return { kind: 'settingsChanged', change: id, undone: undoes, settingsVersion: version };
}
