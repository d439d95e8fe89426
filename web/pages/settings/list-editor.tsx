import { ArrowDown, ArrowUp, type LucideIcon, Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Action } from '../../components/action';
import { Button } from '../../components/button';
import { Section } from '../../components/page';
import { Empty } from '../../components/states';
import { useSpaces } from '../../data/spaces';
import { type Entry, placeOf, save, type SettingsDocument } from './document';
import { EntryForm, type FieldSpec, toText } from './entry-form';

interface Props {
  document: SettingsDocument;
  list: 'people' | 'rules' | 'policies';
  title: string;
  noun: string;
  hint: string;
  empty: { icon: LucideIcon; title: string; text: string };
  fields: FieldSpec[];
  /** What the form for a new entry starts with. */
  fresh?: Entry;
  /** Their order matters. */
  ordered?: boolean;
  children: (entry: Entry, index: number) => ReactNode;
}

export function ListEditor({ document, list, title, noun, hint, empty, fields, fresh = {}, ordered, children }: Props) {
  const { current } = useSpaces();
  const { path, value } =
    list === 'people' ? { path: [list], value: document.values.people } : placeOf(document, current?.name, list);
  const entries = value ?? [];
  // The entry is kept as it was when the form opened, so that the server can tell if it has changed since.
  const [editing, setEditing] = useState<{ index?: number; entry: Entry }>();
  const store = (value: Entry) =>
    save(
      document,
      editing?.index === undefined
        ? { op: 'append', path, value }
        : { op: 'set', path: [...path, editing.index], was: editing.entry, value },
    );

  return (
    <Section
      title={title}
      hint={hint}
      actions={
        <Button icon={Plus} onClick={() => setEditing({ entry: fresh })}>
          Add {noun}
        </Button>
      }
    >
      <ul className="card list">
        {entries.map((entry, index) => {
          const name = toText(entry.name) || `${noun} ${index + 1}`;
          const at = { path: [...path, index], was: entry };
          const move = (to: number) => () => save(document, { op: 'move', ...at, to });
          return (
            <li className="item entry" key={index}>
              {children(entry, index)}
              <span className="tools">
                {ordered && (
                  <Action
                    kind="quiet"
                    icon={ArrowUp}
                    label={`Move ${name} up`}
                    disabled={index === 0}
                    act={move(index - 1)}
                  />
                )}
                {ordered && (
                  <Action
                    kind="quiet"
                    icon={ArrowDown}
                    label={`Move ${name} down`}
                    disabled={index === entries.length - 1}
                    act={move(index + 1)}
                  />
                )}
                <Button
                  kind="quiet"
                  icon={Pencil}
                  label={`Edit ${name}`}
                  data-row
                  onClick={() => setEditing({ index, entry })}
                />
                <Action
                  kind="quiet"
                  icon={Trash2}
                  label={`Remove ${name}`}
                  act={() => save(document, { op: 'remove', ...at })}
                />
              </span>
            </li>
          );
        })}
        {entries.length === 0 && (
          <li>
            <Empty icon={empty.icon} title={empty.title}>
              <p>{empty.text}</p>
            </Empty>
          </li>
        )}
      </ul>
      {editing && (
        <EntryForm
          title={`${editing.index === undefined ? 'Add' : 'Edit'} ${noun}`}
          fields={fields}
          entry={editing.entry}
          onSave={store}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Section>
  );
}
