/** What stands in for data that is on its way, missing or out of reach. */
import { CircleAlert, CloudOff, type LucideIcon, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../data/client';
import { Button } from './button';

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ rows = 4 }) {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      {Array.from({ length: rows }, (_, index) => (
        <span key={index} />
      ))}
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => unknown }) {
  const missing = error instanceof ApiError && error.status === 404;
  return (
    <Empty icon={missing ? SearchX : CloudOff} title={missing ? 'Not found' : 'That did not load'}>
      <p role="alert">
        {error.message} {missing && 'It may be in someone else’s chat, or no longer kept.'}
      </p>
      {!missing && <Button onClick={() => void retry()}>Try again</Button>}
    </Empty>
  );
}

interface Reading<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** What has been read stays in view when reading it again fails. */
export function Loaded<T>({
  query,
  rows,
  children,
}: {
  query: Reading<T>;
  rows?: number;
  children: (data: T) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} retry={query.refetch} /> : <Loading rows={rows} />;
}

export function Notice({ tone = 'amber', children }: { tone?: 'amber' | 'red' | 'plain'; children: ReactNode }) {
  return (
    <div className={`notice ${tone}`} role={tone === 'red' ? 'alert' : undefined}>
      <CircleAlert />
      <div className="grow wrap">{children}</div>
    </div>
  );
}

interface Paging {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage: () => Promise<unknown>;
}

export function More({ query, children = 'Show more' }: { query: Paging; children?: string }) {
  if (!query.hasNextPage) return null;
  return (
    <div className="more">
      <Button kind="quiet" busy={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {children}
      </Button>
    </div>
  );
}
