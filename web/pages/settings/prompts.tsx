import { Pencil } from 'lucide-react';
import { useState } from 'react';
import { Button } from '../../components/button';
import { Field, FormDialog } from '../../components/dialog';
import { TextDiff } from '../../components/diff';
import { Section } from '../../components/page';
import { Badge } from '../../components/status';
import { useAction, useSession } from '../../data/queries';
import { useSpaces } from '../../data/spaces';
import { type Entry, placeOf, save, type SettingsDocument, type Value } from './document';

/** By their path under `prompts`. */
const PROMPTS = [
  ['router', 'Router', 'How it decides on messages, and speaks to people'],
  ['worker', 'Worker', 'How Tickets are carried out'],
  ['judge', 'Judge', 'Whether a policy applies to what a guest wrote'],
  ['guest', 'Guests’ Tickets', 'Work that a guest’s words have started'],
  ['assistant', 'Assistant', 'Work on a person’s mail and calendar'],
  ['watchdog', 'Watchdog', 'How it answers owners'],
  ['review', 'Watchdog’s reviews', 'Whether a Worker is progressing, looping or drifting'],
  ['channels/web', 'Etiquette here', 'How it writes in this chat'],
  ['channels/slack', 'Etiquette on Slack', 'How it writes there'],
  ['channels/feishu', 'Etiquette on Feishu', 'How it writes there'],
  ['channels/github', 'Etiquette on GitHub', 'How it writes in issues and pull requests'],
  ['channels/email', 'Etiquette in email', 'How it writes mail'],
] as const;

interface Prompt {
  title: string;
  path: (string | number)[];
  was: Value | undefined;
  shipped: string;
  add: string;
  replace?: string;
}

function promptAt(document: SettingsDocument, space: string | undefined, name: string, title: string): Prompt {
  const [prompts, keys] = [placeOf(document, space, 'prompts'), name.split('/')];
  const path = [...prompts.path, ...keys];
  const was = keys.reduce<Value | undefined>(
    (parent, key) => (parent as Entry | null | undefined)?.[key],
    prompts.value,
  );
  const { add, replace } = (typeof was === 'string' ? { add: was } : (was ?? {})) as Partial<Prompt>;
  return { title, path, was, shipped: document.shippedPrompts[name] ?? '', add: add ?? '', replace };
}

function PromptForm({
  document,
  prompt,
  onClose,
}: {
  document: SettingsDocument;
  prompt: Prompt;
  onClose: () => void;
}) {
  const { title, path, was, shipped } = prompt;
  const [add, setAdd] = useState(prompt.add);
  const [base, setBase] = useState(prompt.replace ?? shipped);
  const replaced = base.trim() !== shipped.trim();
  const saving = useAction(
    async () => {
      const value = replaced ? { ...(add.trim() && { add }), replace: base } : add.trim() && add;
      if (value) await save(document, { op: 'set', path, was, value });
      else if (was !== undefined) await save(document, { op: 'remove', path, was });
      onClose();
    },
    { inPlace: true },
  );
  return (
    <FormDialog title={title} submit="Save" wide action={saving} onSubmit={() => saving.mutate()} onClose={onClose}>
      <Field label="Your additions" hint="They follow the prompt below, and outlast upgrades.">
        {(ids) => <textarea {...ids} rows={4} value={add} onChange={({ target }) => setAdd(target.value)} />}
      </Field>
      <Field label="The prompt" hint="Once you change it, upgrades no longer do.">
        {(ids) => (
          <textarea {...ids} className="mono" rows={10} value={base} onChange={({ target }) => setBase(target.value)} />
        )}
      </Field>
      {replaced && (
        <>
          <div className="card file">
            <TextDiff before={shipped} after={base} />
          </div>
          <div>
            <Button onClick={() => setBase(shipped)}>Go back to the shipped prompt</Button>
          </div>
        </>
      )}
    </FormDialog>
  );
}

export function Prompts({ document }: { document: SettingsDocument }) {
  const [editing, setEditing] = useState<Prompt>();
  const { forge } = useSession();
  const { current } = useSpaces();
  return (
    <Section title="Prompts" hint="Add to what each model is told, or replace it. A change holds from the next call.">
      <ul className="card list">
        {PROMPTS.map(([name, usualTitle, purpose]) => {
          const title = name === 'channels/github' ? `Etiquette on ${forge}` : usualTitle;
          const prompt = promptAt(document, current?.name, name, title);
          return (
            <li className="item entry" key={name}>
              <div className="grow">
                <strong>{title}</strong>
                <p className="muted small truncate">{prompt.add || purpose}</p>
              </div>
              {prompt.replace !== undefined ? (
                <Badge tone="amber">Replaced</Badge>
              ) : (
                prompt.add && <Badge tone="blue">Added to</Badge>
              )}
              <span className="tools">
                <Button
                  kind="quiet"
                  icon={Pencil}
                  label={`Edit ${title}`}
                  data-row
                  onClick={() => setEditing(prompt)}
                />
              </span>
            </li>
          );
        })}
      </ul>
      {editing && <PromptForm document={document} prompt={editing} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}
