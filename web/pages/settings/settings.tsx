import type { ComponentType } from 'react';
import { capital } from '../../components/format';
import { OwnersOnly } from '../../components/owners-only';
import { Page, Tabs } from '../../components/page';
import { Loaded, Notice } from '../../components/states';
import { useRead, useSession } from '../../data/queries';
import { useSpaces } from '../../data/spaces';
import { notices, placeOf, type SettingsDocument } from './document';
import { History } from './history';
import { Memories } from './memories';
import { People } from './people';
import { Policies } from './policies';
import { Prompts } from './prompts';
import { Rules } from './rules';
import { Yaml } from './yaml';

type Part = ComponentType<{ document: SettingsDocument }>;

const PARTS = new Map<string, Part>(
  Object.entries({ people: People, rules: Rules, policies: Policies, prompts: Prompts, yaml: Yaml, history: History }),
);
const TABS = ['people', 'rules', 'policies', 'prompts', 'memories', 'yaml', 'history'];

/** Says whose settings a tab shows, to someone who could take them for another space's. */
function Scope({ document, tab }: { document: SettingsDocument; tab: string }) {
  const { spaces, current } = useSpaces();
  if (!current) return null;
  const isOwn = tab === 'rules' || tab === 'policies' || tab === 'prompts';
  if (isOwn && placeOf(document, current.name, tab).isSplit)
    return (
      <Notice tone="plain">
        {current.name} has more {tab} in its entry under <code>spaces</code>. They are in the YAML, and not shown here.
      </Notice>
    );
  if (spaces.length < 2) return null;
  return (
    <Notice tone="plain">
      {isOwn
        ? `These ${tab} hold in ${current.name} alone.`
        : 'This is for the whole instance. The YAML says who is in which space.'}
    </Notice>
  );
}

function OfDocument({ tab, part: Shown }: { tab: string; part: Part }) {
  const doubts = notices.useValue();
  return (
    <Loaded query={useRead<SettingsDocument>('/settings/document', ['settings'])}>
      {(document) => (
        <>
          {document.file && (
            <Notice tone="plain">
              These settings follow <code>{document.file}</code>. Saving that file replaces what you change here.
            </Notice>
          )}
          <Scope document={document} tab={tab} />
          {doubts.map((text) => (
            <Notice key={text}>{text}</Notice>
          ))}
          <Shown document={document} />
        </>
      )}
    </Loaded>
  );
}

export function Settings({ tab: asked = '', id }: { tab?: string; id?: string }) {
  const isOwner = useSession().role === 'owner';
  const tab = TABS.includes(asked) ? asked : isOwner ? 'people' : 'memories';
  const tabs = TABS.map((each) => ({
    title: each === 'yaml' ? 'YAML' : capital(each),
    href: `/settings/${each}`,
    current: each === tab,
  }));
  const part = PARTS.get(tab);
  return (
    <Page title="Settings" toolbar={isOwner && <Tabs label="Parts of the settings" tabs={tabs} />}>
      {part ? (
        <OwnersOnly>
          <OfDocument tab={tab} part={part} />
        </OwnersOnly>
      ) : (
        <Memories id={id} />
      )}
    </Page>
  );
}
