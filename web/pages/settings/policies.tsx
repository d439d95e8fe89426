import { Ear } from 'lucide-react';
import { Link } from 'wouter';
import { capital } from '../../components/format';
import { Badge, type Tone } from '../../components/status';
import { withQuery } from '../../data/client';
import type { SettingsDocument } from './document';
import { type FieldSpec, toText } from './entry-form';
import { ListEditor } from './list-editor';

const TONES: Record<string, Tone> = { auto: 'green', observe: 'amber' };

export function Policies({ document }: { document: SettingsDocument }) {
  const ready = new Map(Object.entries(document.readyPolicies));
  const fields: FieldSpec[] = [
    {
      key: 'name',
      label: 'Name',
      required: true,
      suggestions: [...ready.keys()],
      hint: `Ready ones: ${[...ready.keys()].join(', ')}.`,
    },
    {
      key: 'mode',
      label: 'Mode',
      options: { '': 'Auto: it acts', observe: 'Observe: it only notes what it would do', off: 'Off' },
    },
    {
      key: 'prompt',
      label: 'When should it act, and how?',
      type: 'long',
      hint: 'In plain words. A ready policy needs none.',
    },
    { key: 'guests', label: 'Listens to guests', type: 'boolean', options: { '': 'No', true: 'Yes' } },
    { key: 'publish', label: 'Pull requests', options: { '': 'Never', draft: 'As drafts' } },
    { key: 'dailyMessages', label: 'Most messages a day', type: 'number' },
    { key: 'people', label: 'Only for the mail and calendars of', type: 'list', hint: 'Names, with commas between.' },
  ];
  return (
    <ListEditor
      document={document}
      list="policies"
      title="Policies"
      noun="policy"
      fields={fields}
      fresh={{ mode: 'observe' }}
      hint="What the agent may do unasked, about the candidates that rules let in."
      empty={{
        icon: Ear,
        title: 'No policies',
        text: 'The agent acts only when asked. Try one in observe mode, and see in Activity what it would have done.',
      }}
    >
      {(policy) => {
        const [name, mode] = [toText(policy.name), toText(policy.mode) || 'auto'];
        return (
          <div className="grow wrap policy">
            <p className="row">
              <strong>{name}</strong>
              <Badge tone={TONES[mode] ?? 'gray'}>{capital(mode)}</Badge>
            </p>
            <p className="muted">{toText(policy.prompt) || ready.get(name)}</p>
            <Link className="link small" href={withQuery('/activity', { policy: name, withheld: mode === 'observe' })}>
              See what it {mode === 'observe' ? 'would have done' : 'has done'}
            </Link>
          </div>
        );
      }}
    </ListEditor>
  );
}
