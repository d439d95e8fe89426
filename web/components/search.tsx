import { Search } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useSearchParams } from 'wouter';

const PAUSE_MS = 180;

/** The value, once it has stopped changing. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Puts its text in the address, as `q`, once the typing pauses. */
export function SearchBox({ label }: { label: string }) {
  const [params, setParams] = useSearchParams();
  const q = params.get('q') ?? '';
  const field = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  useEffect(() => {
    if (document.activeElement !== field.current) field.current!.value = q;
  }, [q]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function search(text: string) {
    const next = new URLSearchParams(location.search);
    if (text) next.set('q', text);
    else next.delete('q');
    setParams(next, { replace: true });
  }

  return (
    <div className="search-box">
      <Search />
      <input
        ref={field}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        onChange={({ target }) => {
          clearTimeout(timer.current);
          timer.current = window.setTimeout(() => search(target.value.trim()), PAUSE_MS);
        }}
      />
    </div>
  );
}
