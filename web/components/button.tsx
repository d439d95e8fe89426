import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';

interface Props extends ComponentProps<'button'> {
  kind?: 'primary' | 'quiet' | 'danger';
  icon?: LucideIcon;
  /** The name of a button that shows only an icon. */
  label?: string;
  busy?: boolean;
}

export function Button({ kind, icon, label, busy, disabled, children, ...rest }: Props) {
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button
      type="button"
      className={`button ${kind ?? ''} ${children ? '' : 'square'}`}
      aria-label={label}
      title={label}
      disabled={disabled || busy}
      {...rest}
    >
      {Icon && <Icon className={busy ? 'spin' : undefined} />}
      {children}
    </button>
  );
}
