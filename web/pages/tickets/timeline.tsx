import { ChevronRight, FilePen, FileText, LoaderCircle, type LucideIcon, Terminal, Wrench } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useSearchParams } from 'wouter';
import { count, When } from '../../components/format';
import { Loaded, More } from '../../components/states';
import { Avatar } from '../../components/status';
import { IdLink, Images, Text } from '../../components/text';
import { usePages } from '../../data/queries';
import type { Moment } from '../../data/types';
import { Output } from './output';

type Call = Extract<Moment, { kind: 'call' }>;

const ICONS: Record<string, LucideIcon> = { bash: Terminal, read: FileText, write: FilePen, edit: FilePen };
const REPORTS = {
  progress: 'reported progress',
  answer: 'answered',
  question: 'asked',
  done: 'finished',
  failed: 'failed',
  dropped: 'dropped it',
};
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

function Run({ calls }: { calls: Call[] }) {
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

function Said({ moment }: { moment: Exclude<Moment, Call> }) {
  if (moment.kind === 'note')
    return (
      <li className="note muted">
        <Text text={moment.text} fold={500} />
      </li>
    );
  if (moment.kind === 'event') {
    return (
      <li className="note row muted small">
        {moment.text.replace(/^ticket (.)/, (_all, first: string) => first.toUpperCase())} by {moment.from}{' '}
        <When at={moment.at} />
      </li>
    );
  }
  const isReport = moment.kind === 'report';
  return (
    <li className="message">
      <Avatar name={isReport ? 'agent' : moment.from} />
      <div className="stack grow">
        <p className="row">
          <span>
            <strong>{isReport ? 'The Worker' : moment.from}</strong>{' '}
            <span className="muted">{isReport ? REPORTS[moment.status] : 'wrote'}</span>
          </span>
          <When at={moment.at} />
        </p>
        <Text text={moment.text} />
        {!isReport && <Images ids={moment.images} />}
      </div>
    </li>
  );
}

function inRuns(newestFirst: Moment[]): (Call[] | Exclude<Moment, Call>)[] {
  const parts: ReturnType<typeof inRuns> = [];
  for (const moment of newestFirst.toReversed()) {
    const last = parts.at(-1);
    if (moment.kind !== 'call') parts.push(moment);
    else if (Array.isArray(last)) last.push(moment);
    else parts.push([moment]);
  }
  return parts;
}

/** `except` is a report that the page shows elsewhere. */
export function Timeline({ ticket, except }: { ticket: string; except?: string | null }) {
  const query = usePages<Moment>(`/tickets/${ticket}/timeline?limit=100`, ['tickets']);
  return (
    <Loaded query={query}>
      {(moments) => (
        <>
          <More query={query}>Show earlier steps</More>
          {moments.length === 0 && <p className="muted">Its Worker has taken no step yet.</p>}
          <ol className="timeline">
            {inRuns(moments.filter(({ id }) => id !== except)).map((part) =>
              Array.isArray(part) ? <Run key={part[0]!.id} calls={part} /> : <Said key={part.id} moment={part} />,
            )}
          </ol>
        </>
      )}
    </Loaded>
  );
}
