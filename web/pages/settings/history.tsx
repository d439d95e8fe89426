import { ChevronRight, History as HistoryIcon, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { Action } from '../../components/action';
import { Button } from '../../components/button';
import { TextDiff } from '../../components/diff';
import { When } from '../../components/format';
import { Section } from '../../components/page';
import { Empty, Loaded, More, Notice } from '../../components/states';
import { useAction, usePages } from '../../data/queries';
import { save, type SettingsDocument, undoVersion } from './document';

interface Version {
  version: number;
  yaml: string;
  source: string;
  at: string;
}

function Change({
  change: { version, yaml, source, at },
  before,
  newest,
}: {
  change: Version;
  before: string;
  newest: boolean;
}) {
  const [open, setOpen] = useState(newest);
  return (
    <details className="card file" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="item" data-row>
        <ChevronRight className="chevron" />
        <strong>Version {version}</strong>
        <span className="grow truncate muted">{source}</span>
        <When at={at} />
      </summary>
      {open && (
        <>
          <TextDiff before={before} after={yaml} />
          <p className="item">
            <Action icon={Undo2} act={() => undoVersion(version)} done={`Version ${version} is undone`}>
              Undo this change
            </Action>
          </p>
        </>
      )}
    </details>
  );
}

export function History() {
  const query = usePages<Version>('/settings/versions?limit=20', ['settings']);
  return (
    <Loaded query={query}>
      {(versions) =>
        versions.length === 0 ? (
          <Empty icon={HistoryIcon} title="Nothing has been changed">
            <p>Every change of the settings is kept here, and can be undone.</p>
          </Empty>
        ) : (
          <Section title="History" hint="Undoing a change keeps those that were made after it.">
            {/* The oldest that has been read is needed to tell what the next one changed. */}
            {versions.slice(0, query.hasNextPage ? -1 : undefined).map((change, index) => (
              <Change
                key={change.version}
                change={change}
                before={versions[index + 1]?.yaml ?? ''}
                newest={index === 0}
              />
            ))}
            <More query={query} />
          </Section>
        )
      }
    </Loaded>
  );
}

/** All of the settings, for what has no form. */
export function Yaml({ document }: { document: SettingsDocument }) {
  const [edit, setEdit] = useState<{ base: SettingsDocument; yaml: string }>();
  const saving = useAction(
    ({ base, yaml }: NonNullable<typeof edit>) => save(document, { op: 'rewrite', yaml, base: base.version }),
    { inPlace: true },
  );
  const text = edit?.yaml ?? document.yaml;
  function discard() {
    setEdit(undefined);
    saving.reset();
  }
  return (
    <Section title="YAML" hint="All of the settings. A mistake is refused, and changes nothing.">
      <textarea
        className="mono"
        aria-label="Settings in YAML"
        spellCheck={false}
        rows={Math.min(28, Math.max(10, text.split('\n').length + 1))}
        value={text}
        readOnly={saving.isPending}
        onChange={({ target }) => setEdit({ base: edit?.base ?? document, yaml: target.value })}
      />
      {saving.error && <Notice tone="red">{saving.error.message}</Notice>}
      {edit && edit.yaml !== edit.base.yaml && (
        <>
          <div className="row">
            <Button kind="primary" busy={saving.isPending} onClick={() => saving.mutate(edit, { onSuccess: discard })}>
              Save
            </Button>
            <Button onClick={discard}>Discard</Button>
          </div>
          <div className="card file">
            <TextDiff before={edit.base.yaml} after={edit.yaml} />
          </div>
        </>
      )}
    </Section>
  );
}
