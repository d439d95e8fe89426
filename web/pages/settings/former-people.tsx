import { useState } from 'react';
import { Button } from '../../components/button';
import { Section } from '../../components/page';
import { Avatar } from '../../components/status';
import type { Person } from '../../data/types';
import { save, type SettingsDocument } from './document';
import { EntryForm, type FieldSpec } from './entry-form';

interface Props {
  document: SettingsDocument;
  people: Person[];
  fields: FieldSpec[];
}

/** Bringing someone back takes the form, because their role and accounts left with them and a namesake may have come. */
export function FormerPeople({ document, people, fields }: Props) {
  const [returning, setReturning] = useState<{ name: string; id: string }>();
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
            <Button onClick={() => setReturning({ name, id })}>Bring back</Button>
          </li>
        ))}
      </ul>
      {returning && (
        <EntryForm
          title={`Bring back ${returning.name}`}
          fields={fields}
          entry={returning}
          onSave={(value) => save(document, { op: 'append', path: ['people'], value })}
          onClose={() => setReturning(undefined)}
        />
      )}
    </Section>
  );
}
