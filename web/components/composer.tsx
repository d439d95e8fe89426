import { ArrowUp } from 'lucide-react';
import { type ReactNode, type Ref, useRef, useState } from 'react';
import { newKey } from '../data/client';
import { useAction } from '../data/queries';
import { useSpaces } from '../data/spaces';
import { Button } from './button';
import { Notice } from './states';

interface Props {
  label: string;
  placeholder: string;
  /** What is typed is kept under this name until it is sent, also across pages. */
  draft: string;
  /** Sending the same again after a failure gives the same `key`, so that it cannot arrive twice. */
  send: (text: string, key: string) => Promise<unknown>;
  /** What goes with the text. With something here, the text may be blank. */
  extra?: string;
  /** The message that the text answers. The same words in answer to another are a new message. */
  replyTo?: string;
  /** Handles Escape, which otherwise leaves the field. */
  onEscape?: () => void;
  above?: ReactNode;
  tools?: ReactNode;
  autoFocus?: boolean;
  onFiles?: (files: File[]) => void;
  ref?: Ref<HTMLTextAreaElement>;
}

/** There Enter is the only way to a new line, and focus would bring up a keyboard over the page. */
const isTouch = matchMedia('(pointer: coarse)').matches;

export function Composer({
  label,
  placeholder,
  draft: draftName,
  send,
  extra,
  replyTo,
  onEscape,
  above,
  tools,
  autoFocus,
  onFiles,
  ref,
}: Props) {
  // What was meant for one team must not lie ready in another's chat.
  const draft = [useSpaces().current?.name, draftName].filter(Boolean).join('/');
  const [text, setText] = useState(() => sessionStorage.getItem(draft) ?? '');
  const attempt = useRef({ content: '', key: '' });
  function change(next: string) {
    setText(next);
    if (next) sessionStorage.setItem(draft, next);
    else sessionStorage.removeItem(draft);
  }

  const sending = useAction(
    async (sent: string) => {
      const content = JSON.stringify([sent, extra, replyTo]);
      if (attempt.current.content !== content) attempt.current = { content, key: newKey() };
      await send(sent, attempt.current.key);
      attempt.current.content = '';
      // Whatever was typed meanwhile stays.
      const now = sessionStorage.getItem(draft) ?? '';
      change(now.startsWith(sent) ? now.slice(sent.length) : now);
    },
    { inPlace: true, waits: false },
  );
  const ready = (text.trim() !== '' || Boolean(extra)) && !sending.isPending;

  function take(event: { preventDefault: () => void }, { files }: DataTransfer) {
    if (!onFiles || files.length === 0) return;
    event.preventDefault();
    onFiles([...files]);
  }

  return (
    <div className="stack">
      {sending.error && <Notice tone="red">Not sent. {sending.error.message}</Notice>}
      <div
        className="composer"
        onDragOver={(event) => onFiles && event.preventDefault()}
        onDrop={(event) => take(event, event.dataTransfer)}
      >
        {above}
        <div className="composer-line">
          {tools}
          <textarea
            ref={ref}
            rows={1}
            dir="auto"
            aria-label={label}
            placeholder={placeholder}
            autoFocus={autoFocus && !isTouch}
            value={text}
            onChange={({ target }) => change(target.value)}
            onPaste={(event) => take(event, event.clipboardData)}
            onKeyDown={(event) => {
              if (event.key === 'Escape' && onEscape && !event.nativeEvent.isComposing) {
                event.stopPropagation();
                return onEscape();
              }
              // Enter also picks a word in a Chinese or Japanese input method.
              if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || isTouch) return;
              event.preventDefault();
              if (ready) sending.mutate(text);
            }}
          />
          <Button
            kind={ready ? 'primary' : 'quiet'}
            icon={ArrowUp}
            label="Send"
            busy={sending.isPending}
            disabled={!ready}
            onClick={() => sending.mutate(text)}
          />
        </div>
      </div>
    </div>
  );
}
