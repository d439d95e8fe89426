import { Ear, ListFilter, Users } from 'lucide-react';
import { Link } from 'wouter';
import { capital } from '../../components/format';
import { Avatar, Badge, type Tone } from '../../components/status';
import { withQuery } from '../../data/client';
import type { Entry, SettingsDocument } from './document';
import { type FieldSpec, toText } from './entry-form';
import { ListEditor } from './list-editor';

type Props = { document: SettingsDocument };

const IDENTITIES = ['email', 'slack', 'github', 'feishu'];
const PERSON: FieldSpec[] = [
  { key: 'name', label: 'Name', required: true },
  { key: 'role', label: 'Role', options: { '': 'Member', owner: 'Owner', guest: 'Guest' } },
  { key: 'email', label: 'Email' },
  { key: 'github', label: 'GitHub login' },
  { key: 'slack', label: 'Slack member ID', hint: 'Such as U012AB3CD.' },
  { key: 'feishu', label: 'Feishu open ID', hint: 'It starts with ou_.' },
  { key: 'timezone', label: 'Time zone', suggestions: Intl.supportedValuesOf('timeZone') },
  {
    key: 'chat',
    label: 'Reach them',
    options: { '': 'Where they last spoke', web: 'Here', slack: 'On Slack', feishu: 'On Feishu' },
  },
];

export function People({ document }: Props) {
  const hasOwner = document.values.people?.some(({ role }) => role === 'owner');
  return (
    <ListEditor
      document={document}
      list="people"
      title="People"
      noun="person"
      fields={PERSON}
      fresh={hasOwner ? {} : { role: 'owner' }}
      hint="Members can ask for work, and owners can change settings. Anyone else is a guest."
      empty={{
        icon: Users,
        title: 'Nobody is named yet',
        text: 'Add yourself first, as an owner. A chat goes by its person’s name, so yours then starts afresh.',
      }}
    >
      {(person) => (
        <>
          <Avatar name={toText(person.name)} />
          <div className="grow wrap">
            <strong>{toText(person.name)}</strong>
            <p className="muted small">
              {IDENTITIES.flatMap((key) =>
                person[key] ? `${key} ${toText(person[key])}`.replace(/^email /, '') : [],
              ).join(' · ')}
            </p>
          </div>
          <Badge>{capital(toText(person.role) || 'member')}</Badge>
        </>
      )}
    </ListEditor>
  );
}

const RULE: FieldSpec[] = [
  {
    key: 'admit',
    label: 'Treat it as',
    options: { candidate: 'A candidate, for policies to judge', request: 'A request', ignore: 'Something to ignore' },
  },
  {
    key: 'channel',
    label: 'Channel',
    options: {
      '': 'Any',
      web: 'Web',
      slack: 'Slack',
      feishu: 'Feishu',
      github: 'GitHub',
      email: 'Email',
      calendar: 'Calendar',
    },
  },
  { key: 'scope', label: 'Scope', hint: 'A chat channel’s ID, or a repository.' },
  { key: 'event', label: 'Event', hint: 'Such as message.' },
  { key: 'author', label: 'Author' },
  { key: 'role', label: 'Author’s role', options: { '': 'Any', owner: 'Owner', member: 'Member', guest: 'Guest' } },
  { key: 'bot', label: 'Written by', type: 'boolean', options: { '': 'Anyone', true: 'A bot', false: 'A person' } },
  {
    key: 'addressed',
    label: 'Addressed to the agent',
    type: 'boolean',
    options: { '': 'Either way', true: 'Yes', false: 'No' },
  },
];
const TONES: Record<string, Tone> = { request: 'green', candidate: 'blue', auto: 'green', observe: 'amber' };

function conditions({ channel, scope, event, author, role, bot, addressed }: Entry): string {
  const parts = [
    event ? `Each ${toText(event)}` : 'Anything',
    channel && `on ${toText(channel)}`,
    scope && `in ${toText(scope)}`,
    author && `from ${toText(author)}`,
    role && `from ${toText(role)}s`,
    bot !== undefined && (bot ? 'from bots' : 'from people'),
    addressed !== undefined && `that is ${addressed ? '' : 'not '}addressed to the agent`,
  ];
  return parts.filter((part) => typeof part === 'string').join(' ');
}

export function Rules({ document }: Props) {
  return (
    <ListEditor
      document={document}
      list="rules"
      title="Rules"
      noun="rule"
      fields={RULE}
      fresh={{ admit: 'candidate' }}
      ordered
      hint="They sort messages without a model. The first that matches wins."
      empty={{
        icon: ListFilter,
        title: 'No rules',
        text: 'What a member addresses to the agent is a request. The rest is stored and ignored.',
      }}
    >
      {(rule, index) => (
        <>
          <span className="muted mono">{index + 1}</span>
          <span className="grow wrap">{conditions(rule)}</span>
          <Badge tone={TONES[toText(rule.admit)] ?? 'gray'}>{capital(toText(rule.admit))}</Badge>
        </>
      )}
    </ListEditor>
  );
}

export function Policies({ document }: Props) {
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
