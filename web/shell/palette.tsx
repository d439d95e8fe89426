import { Command } from 'cmdk';
import { ArrowRight, Boxes, Brain, LogOut, MessageSquare, Search, SquareKanban, SunMoon } from 'lucide-react';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { Dialog } from '../components/dialog';
import { previewOf } from '../components/files';
import { useSettled } from '../components/search';
import { StatusIcon } from '../components/status';
import { hrefOf, isId } from '../components/text';
import { withQuery } from '../data/client';
import { useRead } from '../data/queries';
import { switchSpace, useSpaces } from '../data/spaces';
import type { Column, Hit, List } from '../data/types';
import { titleOf } from '../pages/tickets/title';
import { PLACES } from './places';
import { useSignOut } from './sidebar';
import { setTheme } from './theme';

const HIT_ICONS = { message: MessageSquare, ticket: SquareKanban, memory: Brain };
const MAX_TICKETS = 6;

export function Palette({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState('');
  const words = typed.trim();
  const q = useSettled(words);
  const options = { enabled: q !== '', keep: true };
  const board = useRead<List<Column>>(withQuery('/board', { q, limit: MAX_TICKETS }), [], options);
  const search = useRead<List<Hit>>(withQuery('/search', { q, limit: 8 }), [], options);
  const signOut = useSignOut();
  const { spaces } = useSpaces();

  const tickets = (words && board.data?.items.flatMap((column) => column.tickets).slice(0, MAX_TICKETS)) || [];
  const hits = (words && search.data?.items.filter((hit) => !tickets.some(({ id }) => id === hit.id))) || [];
  const commands = [
    ...(isId(words) ? [{ title: `Open ${words}`, icon: ArrowRight, run: () => navigate(hrefOf(words)) }] : []),
    ...PLACES.map(({ title, icon, href }) => ({ title: `Go to ${title}`, icon, run: () => navigate(href) })),
    ...spaces
      .filter(({ current }) => !current)
      .map(({ name }) => ({ title: `Switch to the space ${name}`, icon: Boxes, run: () => switchSpace(name) })),
    { title: 'Use the light theme', icon: SunMoon, run: () => setTheme('light') },
    { title: 'Use the dark theme', icon: SunMoon, run: () => setTheme('dark') },
    { title: 'Use the system’s theme', icon: SunMoon, run: () => setTheme('system') },
    { title: 'Sign out', icon: LogOut, run: () => signOut.mutate() },
  ].filter(({ title }) => title.toLowerCase().includes(words.toLowerCase()));
  const choose = (run: () => void) => () => {
    onClose();
    run();
  };
  const searching = words !== q || search.isFetching || board.isFetching;

  return (
    <Dialog title="Search" onClose={onClose} bare wide>
      <Command label="Search, or go anywhere" className="palette" shouldFilter={false} loop>
        <div className="palette-input">
          <Search />
          <Command.Input
            value={typed}
            onValueChange={setTyped}
            maxLength={200}
            placeholder="Search, paste an id, or go to…"
          />
        </div>
        <Command.List label="Results">
          <Command.Empty>{search.error?.message ?? (searching ? 'Searching…' : 'Nothing matches.')}</Command.Empty>
          {commands.map(({ title, icon: Icon, run }) => (
            <Command.Item key={title} value={title} onSelect={choose(run)}>
              <Icon />
              {title}
            </Command.Item>
          ))}
          {tickets.map((ticket) => (
            <Command.Item key={ticket.id} value={ticket.id} onSelect={choose(() => navigate(hrefOf(ticket.id)))}>
              <StatusIcon {...ticket} />
              <span className="grow truncate">{titleOf(ticket)}</span>
              <span className="muted">Ticket</span>
            </Command.Item>
          ))}
          {hits.map(({ id, kind, from, text }) => {
            const Icon = HIT_ICONS[kind];
            return (
              <Command.Item key={id} value={id} onSelect={choose(() => navigate(hrefOf(id)))}>
                <Icon />
                <span className="grow truncate">{previewOf(text, 200)}</span>
                <span className="muted">{from}</span>
              </Command.Item>
            );
          })}
        </Command.List>
      </Command>
    </Dialog>
  );
}
