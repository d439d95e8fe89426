import { READY_POLICIES } from '../../domain/settings/ready-policies.js';
import { listIn, type Questions } from '../questions.js';
import type { Draft } from './draft.js';

const OFFERS: Record<string, string> = {
  'silent-fix':
    'when someone in a channel describes a defect, it looks for a small fix, and speaks only if it has verified one',
  'fix-ci': 'when CI fails on a default branch, it does the same',
  assistant: 'it checks invitations against your calendar, and drafts answers to your mail',
};

/** A policy hears only what a rule lets through. */
async function withRule(ask: Questions, draft: Draft, policy: string): Promise<Draft> {
  if (policy === 'fix-ci') return draft.append('rules', { channel: 'github', event: 'ci', admit: 'candidate' });
  if (policy !== 'silent-fix') return draft;
  const scopes = await ask.text('Where may it listen? Channel ids, or repositories, as in C024BE acme/shop');
  if (!scopes) console.log('Then it hears nothing yet; see "rules" in docs/listening.md.');
  return listIn(scopes).reduce((sofar, scope) => sofar.append('rules', { scope, admit: 'candidate' }), draft);
}

export async function offerPolicies(ask: Questions, before: Draft): Promise<Draft> {
  let draft = before;
  for (const name of READY_POLICIES.keys()) {
    if (draft.settings.policies.some((policy) => policy.name === name)) continue;
    console.log(`\nThe policy ${name}: ${OFFERS[name]}.`);
    const { mode } = await ask.choose('Turn it on?', [
      { name: 'No', mode: undefined },
      { name: 'Observe: only record what it would do', mode: 'observe' },
      { name: 'Yes', mode: 'auto' },
    ]);
    if (!mode) continue;
    const added = draft.append('policies', {
      name,
      mode,
      ...(name === 'assistant' && { people: [draft.owner!.name] }),
    });
    draft = await ask.until(() => withRule(ask, added, name));
  }
  return draft;
}
