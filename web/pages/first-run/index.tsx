import { useQuery } from '@tanstack/react-query';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { request } from '../../data/client';
import { useSession } from '../../data/queries';
import type { Setup } from './types';

const Steps = lazy(async () => ({ default: (await import('./steps')).Steps }));

/** Read once: the steps go on after the first run has closed. */
const useSetup = (enabled: boolean) =>
  useQuery({ queryKey: ['first run'], queryFn: () => request<Setup>('GET', '/setup'), enabled, staleTime: Infinity });

/** Stands in front of the dashboard while the instance has no model, for the one person who can give it one. */
export function FirstRunBefore({ children }: { children: ReactNode }) {
  const { problems } = useSession();
  const [due, setDue] = useState(problems.length > 0);
  const { data, error } = useSetup(due);
  if (!due || error || (data && data.state !== 'open')) return children;
  return <Suspense>{data && <Steps setup={data} onLeave={() => setDue(false)} />}</Suspense>;
}

/** For whoever has chosen to look around first. */
export function BackToFirstRun() {
  if (useSetup(false).data?.state !== 'open') return null;
  return (
    <p>
      <a href="/" className="tone-blue">
        <u>Choose a model now</u>
      </a>
    </p>
  );
}
