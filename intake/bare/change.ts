import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { carryOver } from '../../domain/settings/edits.js';
import { oneLine } from '../../domain/text.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'proposals' | 'settings' | 'outbox' | 'threads'>;

/** Applies or undoes a change of settings. The Watchdog's model reads what anyone wrote, so it can only offer one. */
export async function obeyChange(
  tx: Tx,
  trigger: Trigger,
  { verb, target }: BareCommand,
  { relayed }: CommandContext,
): Promise<Outcome | undefined> {
  const { thread, author, role } = trigger;
  if (!target && !(await tx.threads.get(thread)).watchdog) return undefined;
  const refuse = (why: string) => tx.outbox.say(trigger, why).then((): Outcome => ({ kind: 'refused', why }));
  if (role !== 'owner') return refuse('Only an owner can change settings.');
  if (relayed) return refuse('A message that was sent on your behalf changes nothing. Say it with your own token.');

  const undoes = verb === 'undo';
  const change = await (target ? tx.proposals.find(target) : tx.proposals.newest(thread, { applied: undoes }));
  if (!change) return refuse(`There is no change ${target ? oneLine(target, 40) : `to ${verb} here`}.`);
  const { id, before, after, applied } = change;
  if (applied !== undoes) return refuse(`${id} is ${applied ? 'applied already' : 'not applied'}.`);
  const { yaml: present } = await tx.settings.newest();
  // What is applied must be exactly what was shown. An undo may keep the changes that were made since.
  const to = undoes ? carryOver(after, before, present) : present === before ? after : undefined;
  if (to === undefined)
    return refuse(
      `Settings have changed since ${id}, so I have left them as they are. Ask the Watchdog again for what you want.`,
    );

  const { version } = await tx.settings.save(to, undoes ? `undoing ${id}` : id, { by: author });
  await tx.proposals.mark(id, !undoes);
  const done = `${id} is ${undoes ? 'undone' : 'applied'}, as version ${version} of settings.`;
  const file = await tx.settings.newestFile();
  const caveat = file ? ` Make the same change in ${file}, or saving that file will replace it.` : '';
  await tx.outbox.say(trigger, undoes ? done : `${done} Say \`undo\` to take it back.${caveat}`);
  return { kind: 'settingsChanged', change: id, undone: undoes, settingsVersion: version };
}
