/** Trades a sign-in link for the cookie, and lets the dashboard show only once someone is signed in. */
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { Copyable } from '../components/copy';
import { Failed, Notice } from '../components/states';
import { toast, Toasts } from '../components/toasts';
import { ApiError, request } from '../data/client';
import { useSessionQuery } from '../data/queries';
import { chooseSpace } from '../data/spaces';
import logo from '../logo.svg';
import { FirstRunBefore } from '../pages/first-run';
import { EnterPreview, previewInAddress, rememberAskedPreview, takeAskedPreview } from '../pages/preview';
import { Shell } from './shell';

/** Resolves to what went wrong, if anything. The secret leaves the address bar and the history at once. */
async function tradeLink(): Promise<string | undefined> {
  if (location.pathname !== '/sign-in') return undefined;
  const secret = location.hash.slice(1);
  history.replaceState(null, '', '/');
  if (!secret) return undefined;
  return request('POST', '/session', { secret }).then(
    () => {
      // The page is loaded anew, because only its own content policy lets it send a form to the preview.
      const asked = takeAskedPreview();
      if (asked) location.replace(asked);
      return undefined;
    },
    (error: Error) => error.message,
  );
}

const preview = previewInAddress();
const askedSpace = new URLSearchParams(location.search).get('space');
const signingIn = tradeLink();

function SignedOut({ problem }: { problem?: string }) {
  useEffect(() => {
    if (preview) rememberAskedPreview();
  }, []);
  return (
    <main className="gate">
      <title>Sign in · Super-agent</title>
      <img src={logo} alt="" width={44} height={44} />
      <h1>Sign in to Super-agent</h1>
      <p className="muted">Run this where Super-agent runs, and open the link that it prints.</p>
      <div className="code">
        <Copyable text="npx super-agent open" what="command" />
      </div>
      <p className="muted small">No access to the server? Ask an owner for a link.</p>
      {preview && <p className="muted small">Open it in this browser, and it leads on to the preview.</p>}
      {problem && <Notice>{problem}</Notice>}
    </main>
  );
}

function Unreached({ error, retry }: { error: Error; retry: () => unknown }) {
  return (
    <main className="gate">
      <h1 className="unseen">Super-agent</h1>
      <Failed error={error} retry={retry} />
    </main>
  );
}

/** No page may read anything before it is known in which space. */
function InSpace({ children }: { children: ReactNode }) {
  const { isSuccess, error, refetch } = useQuery({
    queryKey: ['the space'],
    queryFn: () => chooseSpace(askedSpace).then(() => true),
    staleTime: Infinity,
    gcTime: Infinity,
  });
  return isSuccess ? children : error && <Unreached error={error} retry={refetch} />;
}

function Entrance({ problem }: { problem?: string }) {
  const { data, error, refetch } = useSessionQuery();
  const name = data?.name;
  useEffect(() => {
    if (problem && name) toast(`That link was not taken, and you are still signed in as ${name}.`, { failed: true });
  }, [problem, name]);
  if (error instanceof ApiError && (error.status === 401 || error.status === 403))
    return <SignedOut problem={data || error.status === 403 ? error.message : problem} />;
  if (data && preview) return <EnterPreview id={preview} />;
  if (data)
    return (
      <InSpace>
        <FirstRunBefore>
          <Shell />
        </FirstRunBefore>
      </InSpace>
    );
  return error && <Unreached error={error} retry={refetch} />;
}

export function Gate() {
  const [outcome, setOutcome] = useState<{ problem?: string }>();
  useEffect(() => void signingIn.then((problem) => setOutcome({ problem })), []);
  return (
    <>
      {outcome && <Entrance problem={outcome.problem} />}
      <Toasts />
    </>
  );
}
