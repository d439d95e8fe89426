import { Action } from '../../components/action';
import { Section } from '../../components/page';
import { Avatar } from '../../components/status';
import type { Person } from '../../data/types';
import { save, type SettingsDocument } from './document';

export function FormerPeople({ document, people }: { document: SettingsDocument; people: Person[] }) {
  const former = people.filter(({ role }) => role === null);
  if (former.length === 0) return null;
  return (
    <Section
      title="People who have left"
      hint="Someone who is brought back has their chat again, and needs new tokens."
    >
      <ul className="card list">
        {former.map(({ id, name }) => (
          <li className="item entry" key={id}>
            <Avatar name={name} />
            <div className="grow wrap">
              <strong>{name}</strong>
              <p className="muted small mono">{id}</p>
            </div>
            <Action act={() => save(document, { op: 'append', path: ['people'], value: { name, id } })}>
              Bring back
            </Action>
          </li>
        ))}
      </ul>
    </Section>
  );
}
