import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { Button } from './button';
import { Notice } from './states';

interface Props {
  title: string;
  onClose: () => void;
  /** It has no heading of its own, and a click beside it closes it. */
  bare?: boolean;
  wide?: boolean;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, onClose, bare, wide, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>('input, select, textarea')?.focus();
    return () => dialog.close();
  }, []);

  return (
    <dialog
      ref={ref}
      className={`dialog ${wide ? 'wide' : ''}`}
      aria-label={title}
      onClose={({ currentTarget }) => currentTarget.open || onClose()}
      onClick={({ target }) => bare && target === ref.current && onClose()}
    >
      {!bare && (
        <div className="dialog-head">
          <h2 className="grow">{title}</h2>
          <Button kind="quiet" icon={X} label="Close" onClick={onClose} />
        </div>
      )}
      {children}
    </dialog>
  );
}

interface FormProps extends Omit<Props, 'bare'> {
  submit: string;
  danger?: boolean;
  action: { isPending: boolean; error: Error | null };
  onSubmit: (values: Record<string, string>) => void;
}

const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: 'center' });

/** In a field of several lines, Enter alone makes a new one. */
export const isSubmitKey = ({ key, ctrlKey, metaKey }: KeyboardEvent) => key === 'Enter' && (ctrlKey || metaKey);

/** A refusal is shown in the form, which keeps what was typed. */
export function FormDialog({ submit, danger, action, onSubmit, children, ...dialog }: FormProps) {
  return (
    <Dialog {...dialog}>
      <form
        className="dialog-body"
        onKeyDown={(event) => {
          if (!isSubmitKey(event)) return;
          event.preventDefault();
          if (!action.isPending) event.currentTarget.requestSubmit();
        }}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
        }}
      >
        {children}
        {action.error && (
          <div ref={reveal}>
            <Notice tone="red">{action.error.message}</Notice>
          </div>
        )}
        <div className="row end">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" kind={danger ? 'danger' : 'primary'} busy={action.isPending}>
            {submit}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  /** Renders the control, with what ties it to its label and its hint. */
  children: (ids: { id: string; 'aria-describedby'?: string }) => ReactNode;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && (
        <small id={`${id}-hint`} className="muted">
          {hint}
        </small>
      )}
    </div>
  );
}
