import { useMutation } from '@tanstack/react-query';
import { ArrowUp, ChevronRight, Folder, FolderGit2 } from 'lucide-react';
import { useEffect, useState } from 'react';
import { Button } from '../../components/button';
import { Loading, Notice } from '../../components/states';
import { request } from '../../data/client';
import { useRead } from '../../data/queries';
import { type FolderView, MODEL_PATIENCE_MS, type ModelChoice } from './types';

const TYPING_PAUSE_MS = 250;

function Folders({ folders, open }: { folders: FolderView['folders']; open: (path: string) => void }) {
  if (folders.length === 0) return <p className="muted first-run-none">There are no folders in it.</p>;
  return (
    <ul className="list">
      {folders.map(({ name, path, repository }) => (
        <li key={path}>
          <button type="button" className="item" onClick={() => open(path)}>
            {repository ? <FolderGit2 className="tone-blue" /> : <Folder className="faint" />}
            <span className="grow truncate">{name}</span>
            {repository && <span className="muted small">Repository</span>}
            <ChevronRight className="faint" />
          </button>
        </li>
      ))}
    </ul>
  );
}

const describe = ({ problem, repository }: FolderView) =>
  problem ??
  (repository
    ? 'A git repository. Each Ticket gets a clone of it and hands you a branch; your checkout stays as it is.'
    : 'This is no git repository, so Tickets change its files in place.');

interface Props {
  model: ModelChoice;
  /** Those that `--workspace` or the policy has named already. */
  present: string[];
  onBack: () => void;
  onSaved: (folder?: string) => void;
}

export function FolderStep({ model, present, onBack, onSaved }: Props) {
  const [typed, setTyped] = useState(present[0] ?? '~');
  const [shown, setShown] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setShown(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const query = useRead<FolderView>(`/setup/folder?folder=${encodeURIComponent(shown)}`, [], { keep: true });
  const view = query.error ? undefined : query.data;
  const save = useMutation({
    mutationFn: (folder?: string) => request('POST', '/setup', { ...model, folder }, MODEL_PATIENCE_MS),
    onSuccess: (_answer, folder) => onSaved(folder),
  });
  function open(path: string) {
    setTyped(path);
    setShown(path);
  }
  const fits = view && !view.problem && typed === shown && !query.isPlaceholderData;

  return (
    <form
      className="first-run-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (fits) save.mutate(view.path);
      }}
    >
      <div className="field">
        <label htmlFor="folder">Folder</label>
        <div className="row">
          <input
            id="folder"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            spellCheck={false}
            autoCapitalize="off"
            autoComplete="off"
          />
          <Button
            icon={ArrowUp}
            label="The folder above"
            disabled={!view?.parent}
            onClick={() => open(view!.parent!)}
          />
        </div>
      </div>
      <div className="card first-run-folders">
        {view && <Folders folders={view.folders} open={open} />}
        {query.error && <p className="muted first-run-none wrap">{query.error.message}</p>}
        {query.isPending && <Loading />}
      </div>
      <p className={`first-run-verdict ${fits && !view.repository ? 'tone-amber' : 'muted'}`} role="status">
        {view && describe(view)}
      </p>
      {save.error && <Notice tone="red">{save.error.message}</Notice>}
      <div className="row wrap">
        <Button onClick={onBack}>Back</Button>
        <span className="grow" />
        <Button disabled={save.isPending} onClick={() => save.mutate(undefined)}>
          {present.length > 0 ? 'Add none' : 'No folder'}
        </Button>
        <Button kind="primary" type="submit" disabled={!fits} busy={save.isPending}>
          Use this folder
        </Button>
      </div>
    </form>
  );
}
