import { FileDiff } from 'lucide-react';
import { Patch } from '../../components/diff';
import { Empty, Loaded, Notice } from '../../components/states';
import { ApiError } from '../../data/client';
import { useRead } from '../../data/queries';
import type { Diff, Ticket } from '../../data/types';
import { isOpen } from './controls';

/** Files change without the server's knowing, so this asks the machine from time to time. */
const EVERY_MS = 5000;

export function Changes({ ticket }: { ticket: Ticket }) {
  const query = useRead<Diff>(`/tickets/${ticket.id}/diff`, [], {
    everyMs: isOpen(ticket) ? EVERY_MS : undefined,
  });
  if (!query.data && query.error instanceof ApiError && query.error.status === 409)
    return (
      <Empty icon={FileDiff} title="No diff">
        <p>{query.error.message}</p>
      </Empty>
    );
  return (
    <Loaded query={query}>
      {({ patch, truncated }) => (
        <div className="stack">
          {truncated && <Notice>This is only a part of it. The whole is in its folder.</Notice>}
          {patch ? <Patch patch={patch} /> : <Empty icon={FileDiff} title="No file has changed" />}
        </div>
      )}
    </Loaded>
  );
}
