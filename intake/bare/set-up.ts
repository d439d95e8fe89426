import type { Words } from '../../domain/language.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { eitherOf } from '../../domain/people/people.js';
import { mayNotAccept, setUpAccepted, setUpChangedSince } from '../../domain/settings/set-up-texts.js';
import { ownCommandOf, type Project, withCommand } from '../../domain/settings/set-ups.js';
import {
  cannotChangeHere,
  changeUndone,
  nothingToDo,
  RELAYED_CHANGES_NOTHING,
  withFileCaveat,
} from '../../domain/watchdog/change-texts.js';
import type { Slice } from '../../store/database.js';
import type { Proposal } from '../../store/settings/proposals.js';

export type SetUpTables = 'proposals' | 'setUpProposals' | 'settings' | 'ownSettings' | 'outbox';

/** Accepts the set-up that a Worker has proposed, or takes that back. It changes the one command that was shown. */
export async function obeySetUp(
  tx: Slice<SetUpTables>,
  trigger: Trigger,
  { id, project, before, after, applied }: Proposal & { project: Project },
  { undoes, relayed }: { undoes: boolean; relayed: boolean },
): Promise<Outcome> {
  const refuse = (why: Words) => tx.outbox.say(trigger, why).then((): Outcome => ({ kind: 'refused', why: why.en }));
  const settings = await tx.settings.current();
  const accepters = await tx.setUpProposals.accepters(project);
  if (!accepters.includes(trigger.author)) return refuse(mayNotAccept(project, eitherOf(settings, accepters)));
  if (relayed) return refuse(RELAYED_CHANGES_NOTHING);
  if (applied !== undoes) return refuse(nothingToDo(id, applied));
  const [from, to] = undoes ? [after, before] : [before, after];
  // An entry for a repository that was taken out of settings would let the agent work on it again.
  const isUnlisted = 'repo' in project && !settings.repos.some(({ name }) => name === project.repo);
  if (isUnlisted || ownCommandOf(settings, project) !== from) return refuse(setUpChangedSince(id, project));

  const yaml = await tx.ownSettings.edited((whole, own) => withCommand(whole, project, to, own?.index));
  if (yaml === undefined) return refuse(cannotChangeHere(id));
  const { version } = await tx.settings.save(yaml, undoes ? `undoing ${id}` : id, { by: trigger.author });
  await tx.proposals.mark(id, !undoes);
  const file = trigger.role === 'owner' ? await tx.settings.newestFile() : undefined;
  await tx.outbox.say(trigger, undoes ? changeUndone(id, version) : withFileCaveat(setUpAccepted(id, project), file));
  return { kind: 'settingsChanged', change: id, undone: undoes, settingsVersion: version };
}
