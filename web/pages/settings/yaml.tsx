import { useEffect } from 'react';
import { Button } from '../../components/button';
import { isSubmitKey } from '../../components/dialog';
import { TextDiff } from '../../components/diff';
import { Section } from '../../components/page';
import { Notice } from '../../components/states';
import { toast } from '../../components/toasts';
import { useAction } from '../../data/queries';
import { createStore } from '../../data/store';
import { save, type SettingsDocument } from './document';

interface Edit {
  base: SettingsDocument;
  yaml: string;
}

/** It outlasts a visit to another page, and the browser asks before a reload or a close loses it. */
const unsaved = createStore<Edit | undefined>(undefined);
addEventListener('beforeunload', (event) => {
  if (unsaved.get()) event.preventDefault();
});

function remind() {
  if (unsaved.get()) toast('Your changes are not saved yet. They wait in Settings, under YAML.');
}

/** All of the settings, for what has no form. */
export function Yaml({ document }: { document: SettingsDocument }) {
  const edit = unsaved.useValue();
  useEffect(() => remind, []);
  const saving = useAction(({ base, yaml }: Edit) => save(document, { op: 'rewrite', yaml, base: base.version }), {
    inPlace: true,
  });
  const text = edit?.yaml ?? document.yaml;
  function discard() {
    unsaved.set(undefined);
    saving.reset();
  }
  function change(yaml: string) {
    const base = edit?.base ?? document;
    unsaved.set(yaml === base.yaml ? undefined : { base, yaml });
  }
  function submit() {
    // A refusal is shown from `saving.error`, and keeps the text.
    if (edit && !saving.isPending) saving.mutateAsync(edit).then(discard, () => undefined);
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
        onChange={({ target }) => change(target.value)}
        onKeyDown={(event) => isSubmitKey(event) && submit()}
      />
      {saving.error && <Notice tone="red">{saving.error.message}</Notice>}
      {edit && (
        <>
          <div className="row">
            <Button kind="primary" busy={saving.isPending} onClick={submit}>
              Save
            </Button>
            <Button onClick={discard}>Discard</Button>
            <span className="muted small">Not saved yet</span>
          </div>
          <div className="card file">
            <TextDiff before={edit.base.yaml} after={edit.yaml} />
          </div>
        </>
      )}
    </Section>
  );
}
