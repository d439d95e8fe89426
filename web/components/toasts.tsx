import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { useEffect } from 'react';
import { useLocation } from 'wouter';
import { createStore } from '../data/store';
import { Button } from './button';

const SHOWN_MS = 5000;
const FAILED_MS = 15_000;
const UNDOABLE_MS = 20_000;
const MAX_SHOWN = 3;

interface Toast {
  id: number;
  text: string;
  failed?: boolean;
  undo?: () => Promise<unknown>;
}

const toasts = createStore<Toast[]>([]);
let count = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((each) => each.id !== id));

/** A failure stays for its time, unless the person leaves the page. Any other gives way to the next. */
export function toast(text: string, options: Pick<Toast, 'failed' | 'undo'> = {}): void {
  const id = count++;
  toasts.set(
    [...toasts.get().filter((each) => each.failed && each.text !== text), { id, text, ...options }].slice(-MAX_SHOWN),
  );
  setTimeout(() => dismiss(id), options.undo ? UNDOABLE_MS : options.failed ? FAILED_MS : SHOWN_MS);
}

export function Toasts() {
  const [path] = useLocation();
  useEffect(() => () => toasts.set(toasts.get().filter(({ failed }) => !failed)), [path]);
  function takeBack({ id, undo }: Toast) {
    dismiss(id);
    undo?.().catch((error: Error) => toast(error.message, { failed: true }));
  }
  return (
    <div className="toasts" role="status">
      {toasts.useValue().map((each) => (
        <div className="toast" key={each.id}>
          {each.failed ? <CircleAlert className="tone-red" /> : <CircleCheck className="tone-green" />}
          <span className="grow wrap">{each.text}</span>
          {each.undo && <Button onClick={() => takeBack(each)}>Undo</Button>}
          <Button kind="quiet" icon={X} label="Dismiss this notice" onClick={() => dismiss(each.id)} />
        </div>
      ))}
    </div>
  );
}
