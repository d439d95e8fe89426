import { ChevronRight, FilePen, FileText, LoaderCircle, type LucideIcon, Terminal, Wrench } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useSearchParams } from 'wouter';
import { count, When } from '../../components/format';
import { IdLink } from '../../components/text';
import type { TimelineEntry } from '../../data/types';
import { Output } from './output';

export type Call = Extract<TimelineEntry, { kind: 'call' }>;

const ICONS: Record<string, LucideIcon> = { bash: Terminal, read: FileText, write: FilePen, edit: FilePen };
/** Of a longer run of calls, the earlier ones are folded into one line. */
const SHOWN_OF_RUN = 5;

function Outcome({ call: { state, running } }: { call: Call }) {
  if (running)
    return (
      <span className="row small tone-blue">
        {state === 'running' && <LoaderCircle className="spin" />}
        {state}
      </span>
    );
  if (state === 'answered' || state === 'exited 0') return null;
  return (
    <span className={`small ${/^(exited|error|killed|timeout)/.test(state) ? 'tone-red' : 'muted'}`}>{state}</span>
  );
}

function CallLine({ call, sought }: { call: Call; sought: boolean }) {
  const { id, tool, command, state, problem, at } = call;
  // A command that runs on shows its output unasked, and folds when it ends, unless the reader has chosen.
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? (sought || state === 'running');
  const ref = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    if (sought) ref.current?.scrollIntoView({ block: 'center' });
  }, [sought]);
  const Icon = ICONS[tool] ?? Wrench;
  return (
    <details ref={ref} className="call" open={open}>
      <summary
        className="item"
        data-row
        onClick={(event) => {
          event.preventDefault();
          choose(!open);
        }}
      >
        <ChevronRight className="chevron" />
        <Icon className="muted" />
        <span className={`grow mono ${open ? 'whole' : 'truncate'}`}>{command}</span>
        <Outcome call={call} />
      </summary>
      {open && (
        <>
          {id.startsWith('job_') ? <Output job={id} /> : problem && <pre className="output">{problem}</pre>}
          <p className="row muted call-foot">
            <span className="grow">
              <IdLink id={id} />
            </span>
            <When at={at} />
          </p>
        </>
      )}
    </details>
  );
}

export function Run({ calls }: { calls: Call[] }) {
  const sought = useSearchParams()[0].get('at');
  const [whole, setWhole] = useState(false);
  const shown = calls.filter(
    ({ id, running }, index) =>
      whole || running || id === sought || calls.length <= SHOWN_OF_RUN + 1 || index >= calls.length - SHOWN_OF_RUN,
  );
  return (
    <li className="run list">
      {shown.length < calls.length && (
        <button type="button" className="item muted small" data-row onClick={() => setWhole(true)}>
          <ChevronRight /> {count(calls.length - shown.length, 'earlier step')}
        </button>
      )}
      {shown.map((call) => (
        <CallLine key={call.id} call={call} sought={call.id === sought} />
      ))}
    </li>
  );
}
