import { useEffect } from 'react';
import { tinykeys } from 'tinykeys';
import { navigate } from 'wouter/use-browser-location';
import { Dialog } from '../components/dialog';
import { PLACES } from './places';

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

const isTyping = ({ target }: KeyboardEvent) =>
  target instanceof Element && target.closest('input, textarea, select, dialog') !== null;

/** Anything marked `data-row` is a stop for J and K. */
function moveFocus(by: number) {
  const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

const inRow = (selector: string) => document.activeElement?.closest('[data-row]')?.querySelector<HTMLElement>(selector);

function write() {
  const opener = inRow('[data-reply]');
  if (opener) opener.click();
  else (inRow('textarea') ?? document.querySelector<HTMLElement>('.dock textarea'))?.focus();
}

export function useKeys(show: (what: 'search' | 'keys') => void): void {
  useEffect(() => {
    function filter() {
      const box = document.querySelector<HTMLElement>('input[type=search]');
      if (box) box.focus();
      else show('search');
    }
    const plain: Record<string, () => void> = {
      ...Object.fromEntries(PLACES.map(({ key, href }) => [`g ${key}`, () => navigate(href)])),
      j: () => moveFocus(1),
      k: () => moveFocus(-1),
      e: () => inRow('[data-settle]')?.click(),
      r: write,
      o: () => inRow('a')?.click(),
      '/': filter,
      // As on a German keyboard.
      'Shift+/': filter,
      'Shift+?': () => show('keys'),
    };
    const guarded = Object.entries(plain).map(
      ([keys, act]) =>
        [
          keys,
          (event: KeyboardEvent) => {
            if (isTyping(event)) return;
            event.preventDefault();
            act();
          },
        ] as const,
    );
    return tinykeys(window, {
      ...Object.fromEntries(guarded),
      '$mod+k': (event) => {
        event.preventDefault();
        show('search');
      },
      Escape: ({ target }) => {
        if (!(target instanceof HTMLElement) || target.closest('dialog')) return;
        (target.closest<HTMLElement>('[data-row]') ?? document.getElementById('content'))?.focus();
      },
    });
  }, [show]);
}

const KEYS = [
  ['Search, or go anywhere', MODIFIER, 'K'],
  ['Filter this page', '/'],
  ['Next and previous', 'J', 'K'],
  ['Open its Ticket', 'O'],
  ['Accept, dismiss or acknowledge it', 'E'],
  ['Write', 'R'],
  ['Leave a field', 'Esc'],
  ...PLACES.map(({ title, key }) => [`Go to ${title}`, 'G', key.toUpperCase()]),
];

export function KeysDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="dialog-body keys">
        {KEYS.map(([what, ...keys]) => (
          <div className="row" key={what}>
            <dt className="grow">{what}</dt>
            <dd className="row">
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
