import { useQuery } from '@tanstack/react-query';
import { request } from '../../data/client';
import { queryClient } from '../../data/queries';
import type { JobOutput } from '../../data/types';

/** Only the end of a longer log is kept. */
const MAX_CHARS = 200_000;
/** A log grows on its machine without the server's knowing, so no event tells of new output. */
const POLL_MS = 1000;
const CATCH_UP_MS = 50;
const FULL_PAGE_CHARS = 16_000;

interface Log extends JobOutput {
  /** The last page was a full one, so more is waiting. */
  behind?: boolean;
  /** The start of the log has been dropped. */
  cut?: boolean;
}

export function Output({ job }: { job: string }) {
  const { data, error } = useQuery({
    queryKey: ['output', job],
    async queryFn({ queryKey }): Promise<Log> {
      const before = queryClient.getQueryData<Log>(queryKey);
      if (before?.done) return before;
      const page = await request<JobOutput>('GET', `/jobs/${job}/output?offset=${before?.next ?? 0}`);
      const text = (before?.text ?? '') + page.text;
      const cut = before?.cut || text.length > MAX_CHARS;
      return { ...page, text: text.slice(-MAX_CHARS), cut, behind: page.text.length > FULL_PAGE_CHARS };
    },
    refetchInterval: ({ state }) => !state.data?.done && (state.data?.behind && !state.error ? CATCH_UP_MS : POLL_MS),
  });
  const text = data?.text.trimEnd() ?? '';
  return (
    <div className="output" role="log" aria-live="off" aria-label="Output" tabIndex={0}>
      <pre>
        {data?.cut && <span className="muted">{'… only the end is shown\n'}</span>}
        {text || (!error && <span className="muted">{data?.done ? 'No output' : 'No output yet…'}</span>)}
        {error && <span className="tone-amber">{`${text && '\n'}${error.message}`}</span>}
      </pre>
    </div>
  );
}
