import { useQuery } from '@tanstack/react-query';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { request } from '../../data/client';
import { useSession } from '../../data/queries';
import type { Setup } from './types';

const Steps = lazy(async () => ({ default: (await import('./steps')).Steps }));

/** Stands in front of the dashboard while the instance has no model, for the one person who can give it one. */
export function FirstRunBefore({ children }: { children: ReactNode }) {
  const { problems } = useSession();
  const [due, setDue] = useState(problems.length > 0);
  // Read once: the steps go on after the first run has closed.
  const { data, error } = useQuery({
    queryKey: ['first run'],
    queryFn: () => request<Setup>('GET', '/setup'),
    enabled: due,
    staleTime: Infinity,
  });
  if (!due || error || (data && data.state !== 'open')) return children;
  return <Suspense>{data && <Steps setup={data} onLeave={() => setDue(false)} />}</Suspense>;
}
