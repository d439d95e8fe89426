import { Keyboard, LogOut, Monitor, Moon, Search, Sun } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { Button } from '../components/button';
import { Avatar } from '../components/status';
import { request } from '../data/client';
import { useAction, useSession } from '../data/queries';
import { forgetSpace } from '../data/spaces';
import logo from '../logo.svg';
import { useNeeds } from '../pages/needs/use-needs';
import { MODIFIER } from './keys';
import { PLACES } from './places';
import { SpacePicker } from './space-picker';
import { nextTheme, setTheme, theme } from './theme';

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon };

/** Loading the page anew leaves nothing of what was read. */
export const useSignOut = () =>
  useAction(async () => {
    await request('DELETE', '/session');
    sessionStorage.clear();
    forgetSpace();
    location.assign('/');
  });

export function Sidebar({ onSearch, onKeys }: { onSearch: () => void; onKeys: () => void }) {
  const [path] = useLocation();
  const { name, agent } = useSession();
  const needs = useNeeds().data?.items.length ?? 0;
  const chosen = theme.useValue();
  const signOut = useSignOut();

  return (
    <nav className="sidebar" aria-label="Pages">
      <div className="brand">
        <img src={logo} alt="" width={22} height={22} />
        <span className="truncate">{agent === 'super-agent' ? 'Super-agent' : agent}</span>
      </div>
      <SpacePicker className="space-picker" />
      <button type="button" className="nav-item search" onClick={onSearch}>
        <Search />
        <span className="grow">Search</span>
        <kbd>{MODIFIER} K</kbd>
      </button>
      {PLACES.map(({ title, href, icon: Icon }) => (
        <Link
          key={href}
          href={href}
          className="nav-item"
          aria-current={path === href || path.startsWith(`${href}/`) ? 'page' : undefined}
        >
          <Icon />
          <span className="grow">{title}</span>
          {href === '/' && needs > 0 && <span className="count">{needs}</span>}
        </Link>
      ))}
      <div className="account">
        <Avatar name={name} />
        <span className="grow truncate">{name}</span>
        <Button kind="quiet" icon={Keyboard} label="Keyboard shortcuts" onClick={onKeys} />
        <Button
          kind="quiet"
          icon={THEME_ICONS[chosen]}
          label={`Theme: ${chosen}`}
          onClick={() => setTheme(nextTheme())}
        />
        <Button kind="quiet" icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />
      </div>
    </nav>
  );
}
