import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

interface Props {
  title: string;
  /** Follows the title where there is room, such as an id. */
  detail?: string;
  /** The page that this one is a part of. */
  parent?: { title: string; href: string };
  actions?: ReactNode;
  /** A second row, for tabs and filters. */
  toolbar?: ReactNode;
  /** `column` is a width for reading, `full` has no margins, and `fixed` leaves scrolling to its children. */
  layout?: 'column' | 'wide' | 'full' | 'fixed';
  children: ReactNode;
}

export function Page({ title, detail, parent, actions, toolbar, layout = 'column', children }: Props) {
  return (
    <>
      <title>{`${title} · Super-agent`}</title>
      <header className="page-header">
        {parent && (
          <>
            <Link href={parent.href} className="muted">
              {parent.title}
            </Link>
            <ChevronRight className="faint" />
          </>
        )}
        <h1 className="truncate">{title}</h1>
        {detail && <span className="page-detail mono muted small wide-only">{detail}</span>}
        <div className="row page-actions">{actions}</div>
      </header>
      {toolbar && <div className="toolbar">{toolbar}</div>}
      <div className={`page-body ${layout}`} id="content" tabIndex={layout === 'fixed' ? -1 : 0}>
        {layout === 'column' || layout === 'wide' ? <div className="measure">{children}</div> : children}
      </div>
    </>
  );
}

export function Section({
  title,
  hint,
  actions,
  children,
}: {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="section">
      <div className="section-head">
        <div className="grow">
          <h2>{title}</h2>
          {hint && <p className="muted">{hint}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** On a phone the row is wider than the screen. */
function reveal(tab: HTMLElement | null) {
  if (tab) tab.parentElement!.scrollLeft = tab.offsetLeft - innerWidth / 3;
}

/** Links, so that each tab has an address. */
export function Tabs({ label, tabs }: { label: string; tabs: { title: string; href: string; current: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ title, href, current }) => (
        <Link key={title} href={href} ref={current ? reveal : undefined} aria-current={current ? 'page' : undefined}>
          {title}
        </Link>
      ))}
    </nav>
  );
}
