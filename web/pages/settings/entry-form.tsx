import { Field, FormDialog } from '../../components/dialog';
import { useAction } from '../../data/queries';
import type { Entry, Value } from './document';

export interface FieldSpec {
  key: string;
  label: string;
  hint?: string;
  required?: boolean;
  /** A line of text by default. */
  type?: 'long' | 'number' | 'boolean' | 'list';
  /** Labels by value. The empty one leaves the key out. */
  options?: Record<string, string>;
  suggestions?: string[];
}

export const toText = (value: Value | undefined): string =>
  Array.isArray(value)
    ? value.map(toText).join(', ')
    : typeof value === 'object' || value === undefined
      ? ''
      : String(value);

function fromText({ type }: FieldSpec, text: string): Value {
  if (type === 'list')
    return text
      .split(',')
      .map((word) => word.trim())
      .filter(Boolean);
  return type === 'boolean' ? text === 'true' : type === 'number' ? Number(text) : text;
}

/** What was not touched stays exactly as it was written. */
function changed(entry: Entry, fields: FieldSpec[], typed: Record<string, string>): Entry {
  const next = { ...entry };
  for (const field of fields) {
    const text = (typed[field.key] ?? '').replaceAll('\r\n', '\n').trim();
    if (text === toText(entry[field.key]).trim()) continue;
    if (text === '') delete next[field.key];
    else next[field.key] = fromText(field, text);
  }
  return next;
}

function Control({
  field: { key, type, options, suggestions, required },
  value,
  ...ids
}: {
  field: FieldSpec;
  value: string;
  id: string;
}) {
  const shared = { ...ids, name: key, defaultValue: value, required };
  if (type === 'long') return <textarea {...shared} rows={6} />;
  if (options) {
    // A default that was written out is kept too.
    const all = value in options ? options : { ...options, [value]: options[''] ?? value };
    return (
      <select {...shared}>
        {Object.entries(all)
          .filter(([each]) => value in options || each !== '')
          .map(([each, label]) => (
            <option key={each} value={each}>
              {label}
            </option>
          ))}
      </select>
    );
  }
  return (
    <>
      <input
        {...shared}
        type={type === 'number' ? 'number' : 'text'}
        autoComplete="off"
        list={suggestions && `${ids.id}-list`}
      />
      {suggestions && (
        <datalist id={`${ids.id}-list`}>
          {suggestions.map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}

interface Props {
  title: string;
  fields: FieldSpec[];
  entry: Entry;
  onSave: (entry: Entry) => Promise<void>;
  onClose: () => void;
}

export function EntryForm({ title, fields, entry, onSave, onClose }: Props) {
  const saving = useAction((typed: Record<string, string>) => onSave(changed(entry, fields, typed)).then(onClose), {
    inPlace: true,
  });
  // The form has no lines, and holds only this entry.
  const error =
    saving.error && new Error(saving.error.message.replace(/^(line \d+: )?(people|rules|policies)(\.\d+\.|: )/gm, ''));
  return (
    <FormDialog
      title={title}
      submit="Save"
      wide
      action={{ ...saving, error }}
      onSubmit={saving.mutate}
      onClose={onClose}
    >
      <div className="fields">
        {fields.map((field) => (
          <Field key={field.key} label={field.label} hint={field.hint}>
            {(ids) => <Control {...ids} field={field} value={toText(entry[field.key])} />}
          </Field>
        ))}
      </div>
    </FormDialog>
  );
}
