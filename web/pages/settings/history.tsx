import { ChevronRight, History as HistoryIcon, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { Action } from '../../components/action';
import { TextDiff } from '../../components/diff';
import { When } from '../../components/format';
import { Section } from '../../components/page';
import { Empty, Loaded, More } from '../../components/states';
import { usePages } from '../../data/queries';
import type { SettingsVersion } from '../../data/types';
import { undoVersion } from './document';

function Change({
  change: { version, yaml, source, at },
  before,
  newest,
}: {
  change: SettingsVersion;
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
  const query = usePages<SettingsVersion>('/settings/versions?limit=20', ['settings']);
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
