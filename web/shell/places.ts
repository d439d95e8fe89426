import { Activity, Inbox, MessageSquare, Server, Settings, SquareKanban } from 'lucide-react';

/** The six pages. `key` follows G on the keyboard. */
export const PLACES = [
  { title: 'Needs you', href: '/', icon: Inbox, key: 'n' },
  { title: 'Chat', href: '/chat', icon: MessageSquare, key: 'c' },
  { title: 'Tickets', href: '/tickets', icon: SquareKanban, key: 't' },
  { title: 'Activity', href: '/activity', icon: Activity, key: 'a' },
  { title: 'System', href: '/system', icon: Server, key: 'y' },
  { title: 'Settings', href: '/settings', icon: Settings, key: 's' },
];
