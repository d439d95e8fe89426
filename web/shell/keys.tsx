import { useEffect } from 'react';
import { tinykeys } from 'tinykeys';
import { navigate } from 'wouter/use-browser-location';
import { PLACES } from './places';

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

const isTyping = ({ target }: KeyboardEvent) =>
  target instanceof Element && target.closest('input, textarea, select, dialog') !== null;

/** Anything marked `data-row` is a stop for J and K. */
const allRows = () => [...document.querySelectorAll<HTMLElement>('[data-row]')];

function moveFocus(by: number) {
  const rows = allRows();
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

/** When the row with the focus goes, however it was settled, the one that takes its place gets the focus. */
function keepPlace() {
  let last: { row: Element; index: number; address: string } | undefined;
  function remember() {
    const rows = allRows();
    const index = rows.findIndex((row) => row.contains(document.activeElement));
    last = rows[index] && { row: rows[index], index, address: location.href };
  }
  const observer = new MutationObserver(() => {
    if (!last || last.row.isConnected) return;
    const { index, address } = last;
    last = undefined;
    if (address !== location.href || document.activeElement !== document.body) return;
    const rows = allRows();
    (rows[index] ?? rows.at(-1) ?? document.getElementById('content'))?.focus({ preventScroll: true });
  });
  observer.observe(document.body, { childList: true, subtree: true });
  document.addEventListener('focusin', remember);
  return () => {
    observer.disconnect();
    document.removeEventListener('focusin', remember);
  };
}

/** The row itself, if it is such an element. */
function inRow(selector: string) {
  const row = document.activeElement?.closest<HTMLElement>('[data-row]');
  return row?.matches(selector) ? row : row?.querySelector<HTMLElement>(selector);
}

function write() {
  const opener = inRow('[data-reply]');
  if (opener) opener.click();
  else (inRow('textarea') ?? document.querySelector<HTMLElement>('.dock textarea'))?.focus();
}

export function useKeys(show: (what: 'search' | 'keys') => void): void {
  useEffect(keepPlace, []);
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
      o: () => inRow('a, [data-row]:is(summary, button)')?.click(),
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
