import { LoaderCircle, Search } from 'lucide-react';
import { Component, type ReactNode, Suspense, useState } from 'react';
import { useLocation } from 'wouter';
import { Button } from '../components/button';
import { Failed, Loading } from '../components/states';
import { useLive } from '../data/live';
import { useRightSpace } from '../data/spaces';
import { useKeys } from './keys';
import { KeysDialog } from './keys-dialog';
import { Palette } from './palette';
import { Routes } from './routes';
import { Sidebar } from './sidebar';
import { SpacePicker } from './space-picker';

/** A page that cannot be drawn, mostly because an upgrade has replaced its files, leaves the others usable. */
class Boundary extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });

  override componentDidUpdate({ path }: { path: string }) {
    if (this.state.error && path !== this.props.path) this.setState({ error: undefined });
  }

  override render() {
    return this.state.error ? <Failed error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}

export function Shell() {
  const [path] = useLocation();
  const [shown, show] = useState<'search' | 'keys'>();
  const connected = useLive();
  useKeys(show);
  useRightSpace();

  return (
    <div className="shell">
      <a className="skip button" href="#content">
        Skip to the content
      </a>
      <Sidebar onSearch={() => show('search')} onKeys={() => show('keys')} />
      <main className="main">
        <SpacePicker className="phone-space-picker" />
        {!connected && (
          <div className="reconnecting" role="status">
            <LoaderCircle className="spin" /> Reconnecting… What you see may be out of date.
          </div>
        )}
        <span className="phone-search">
          <Button kind="quiet" icon={Search} label="Search and commands" onClick={() => show('search')} />
        </span>
        <Boundary path={path}>
          <Suspense fallback={<Loading />}>
            <Routes />
          </Suspense>
        </Boundary>
      </main>
      {shown === 'search' && <Palette onClose={() => show(undefined)} />}
      {shown === 'keys' && <KeysDialog onClose={() => show(undefined)} />}
    </div>
  );
}
