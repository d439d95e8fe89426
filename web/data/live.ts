/** Keeps every open query fresh from the server's events, while the tab is in view. */
import { useEffect, useState } from 'react';
import type { Topic } from '../../domain/api/dashboard';
import { apiAddress } from './client';
import { checkSession, queryClient, topicsOf } from './queries';

const RETRY_MS = 2000;
/** The server speaks at least every 15 s. After a phone has slept, its connection may be dead without an error. */
const SILENCE_MS = 40_000;

const changed = new Set<Topic>();
let reading = false;

/** Reads the topics' queries again, one round at a time, so that a busy server is asked no faster than it answers. */
async function readAgain(topics: Topic[]): Promise<void> {
  for (const topic of topics) changed.add(topic);
  if (reading) return;
  for (reading = true; changed.size > 0;) {
    const due = [...changed];
    // Settings hold people's names and roles, on which the answer of any route may depend.
    const isDue = (topic: Topic) => due.includes(topic) || due.includes('settings');
    const predicate = (query: Parameters<typeof topicsOf>[0]) => topicsOf(query).some(isDue);
    // A request that is under way may predate the change, so its topics stay for another round.
    if (queryClient.isFetching({ predicate }) === 0) changed.clear();
    await queryClient.invalidateQueries({ predicate }, { cancelRefetch: false });
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  reading = false;
}

/** Follows the server's events. Returns false while the connection is lost. */
export function useLive(): boolean {
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    let source: EventSource | undefined;
    let timer: number | undefined;

    function after(ms: number, next: () => void) {
      clearTimeout(timer);
      timer = window.setTimeout(next, ms);
    }
    function close() {
      clearTimeout(timer);
      source?.close();
    }
    // EventSource gives up at any error status, such as a proxy's while the server restarts.
    function lost() {
      close();
      setConnected(false);
      void checkSession();
      after(RETRY_MS, open);
    }
    function open() {
      close();
      // A browser allows six connections to a server, for all its tabs together.
      if (document.hidden) return;
      source = new EventSource(apiAddress('/events'));
      source.onerror = lost;
      source.onmessage = ({ data }: MessageEvent<string>) => {
        setConnected(true);
        after(SILENCE_MS, lost);
        void readAgain(JSON.parse(data) as Topic[]);
      };
      after(SILENCE_MS, lost);
    }

    open();
    document.addEventListener('visibilitychange', open);
    return () => {
      document.removeEventListener('visibilitychange', open);
      close();
    };
  }, []);

  return connected;
}
