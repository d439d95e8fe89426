import { Copy } from 'lucide-react';
import { Button } from './button';
import { toast } from './toasts';

async function copy(text: string, what: string) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied the ${what}`);
  } catch {
    toast('The browser does not let this page copy. Select the text instead.', { failed: true });
  }
}

export function Copyable({ text, what }: { text: string; what: string }) {
  return (
    <span className="copyable">
      <span className="mono wrap">{text}</span>
      <Button kind="quiet" icon={Copy} label={`Copy the ${what}`} onClick={() => void copy(text, what)} />
    </span>
  );
}
