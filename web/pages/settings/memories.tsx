import { diffWords } from 'diff';
import { Brain, History, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { Action } from '../../components/action';
import { Button } from '../../components/button';
import { Dialog, Field, FormDialog } from '../../components/dialog';
import { When } from '../../components/format';
import { Section } from '../../components/page';
import { Empty, Loaded, More } from '../../components/states';
import { Badge } from '../../components/status';
import { hrefOf, IdLink, Inline, Linked } from '../../components/text';
import { toast } from '../../components/toasts';
import { request } from '../../data/client';
import { refresh, useAction, usePages, useRead } from '../../data/queries';
import type { List, Memory } from '../../data/types';

const rewrite = (id: string, text: string) => request<Memory>('PUT', `/memories/${id}`, { text });

async function forget({ id, text, privateTo }: Memory) {
  await request('DELETE', `/memories/${id}`);
  toast('Forgotten', { undo: () => request('POST', '/memories', { text, private: privateTo !== null }).then(refresh) });
}

function MemoryForm({ memory, onClose }: { memory?: Memory; onClose: () => void }) {
  const saving = useAction(
    async ({ text = '', scope }: Record<string, string>) => {
      const saved = await (memory
        ? rewrite(memory.id, text)
        : request<Memory>('POST', '/memories', { text, private: scope === 'private' }));
      toast('Remembered', { undo: memory && (() => rewrite(saved.id, memory.text).then(refresh)) });
      onClose();
    },
    { inPlace: true },
  );
  return (
    <FormDialog
      title={memory ? 'Edit memory' : 'Add memory'}
      submit="Save"
      action={saving}
      onSubmit={saving.mutate}
      onClose={onClose}
    >
      <Field label="A lasting fact, preference or decision">
        {(ids) => <textarea {...ids} name="text" rows={4} required defaultValue={memory?.text} />}
      </Field>
      {!memory && (
        <Field label="For">
          {(ids) => (
            <select {...ids} name="scope">
              <option value="team">The whole team</option>
              <option value="private">Only me</option>
            </select>
          )}
        </Field>
      )}
    </FormDialog>
  );
}

function Words({ before, after }: { before: string; after: string }) {
  return diffWords(before, after).map(({ value, added, removed }, index) =>
    added ? (
      <ins key={index} className="added">
        {value}
      </ins>
    ) : removed ? (
      <del key={index} className="removed">
        {value}
      </del>
    ) : (
      value
    ),
  );
}

function Versions({ id }: { id: string }) {
  const query = useRead<List<Memory>>(`/memories/${encodeURIComponent(id)}/versions`, ['settings']);
  const restore = async (text: string) => navigate(hrefOf((await rewrite(id, text)).id), { replace: true });
  return (
    <Dialog title="History of a memory" wide onClose={() => navigate('/settings/memories')}>
      <div className="dialog-body">
        <Loaded query={query}>
          {({ items }) => (
            <ol className="card list">
              {items.map(({ id: version, text, author, source, supersededBy, at }, index) => (
                <li className="item" key={version}>
                  <div className="grow wrap">
                    <Words before={items[index + 1]?.text ?? text} after={text} />
                    <p className="muted small">
                      <Linked text={author} /> · <When at={at} />
                      {source && (
                        <>
                          {' '}
                          · from <IdLink id={source} />
                        </>
                      )}
                      {index === 0 && supersededBy && (
                        <>
                          {' '}
                          · now <IdLink id={supersededBy} />
                        </>
                      )}
                    </p>
                  </div>
                  {!supersededBy && <Badge tone="green">Current</Badge>}
                  {index > 0 && !items[0]?.supersededBy && <Action act={() => restore(text)}>Restore</Action>}
                </li>
              ))}
            </ol>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}

export function Memories({ id }: { id?: string }) {
  const query = usePages<Memory>('/memories?limit=100', ['settings']);
  const [editing, setEditing] = useState<{ memory?: Memory }>();
  return (
    <Section
      title="Memories"
      hint="What the agent keeps in mind from one conversation to the next."
      actions={
        <Button icon={Plus} onClick={() => setEditing({})}>
          Add memory
        </Button>
      }
    >
      <Loaded query={query}>
        {(memories) => (
          <ul className="card list">
            {memories.map((memory) => (
              <li className="item entry" key={memory.id}>
                <div className="grow wrap">
                  <Inline text={memory.text} />
                  <p className="muted small">
                    <Linked text={memory.author} /> · <When at={memory.at} />
                    {memory.privateTo && ' · only for you'}
                    {memory.publishedTo.length > 0 && ` · published to ${memory.publishedTo.join(', ')}`}
                  </p>
                </div>
                <span className="tools">
                  <Link href={hrefOf(memory.id)} className="button quiet square" aria-label="History" title="History">
                    <History />
                  </Link>
                  <Button kind="quiet" icon={Pencil} label="Edit" data-row onClick={() => setEditing({ memory })} />
                  <Action kind="quiet" icon={Trash2} label="Forget" act={() => forget(memory)} />
                </span>
              </li>
            ))}
            {memories.length === 0 && (
              <li>
                <Empty icon={Brain} title="Nothing is remembered yet">
                  <p>Say “remember that…” in the chat, or add a memory here.</p>
                </Empty>
              </li>
            )}
          </ul>
        )}
      </Loaded>
      <More query={query} />
      {editing && <MemoryForm {...editing} onClose={() => setEditing(undefined)} />}
      {id && <Versions id={id} />}
    </Section>
  );
}
