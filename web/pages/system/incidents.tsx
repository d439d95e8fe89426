import { ChevronRight, ShieldCheck } from 'lucide-react';
import { Link } from 'wouter';
import { Action } from '../../components/action';
import { capital, When } from '../../components/format';
import { Section } from '../../components/page';
import { Empty, Loaded, More } from '../../components/states';
import { Badge } from '../../components/status';
import { Evidence, hrefOf, IdLink, Inline, Linked } from '../../components/text';
import { request } from '../../data/client';
import { usePages, useRead } from '../../data/queries';
import type { Incident } from '../../data/types';
import { Patrol } from './watchdog';

const TONES = { repairing: 'amber', escalated: 'red', closed: 'gray' } as const;

const nameOf = (kind: string) => capital(kind.replaceAll('-', ' '));

const State = ({ state }: Pick<Incident, 'state'>) => <Badge tone={TONES[state]}>{capital(state)}</Badge>;

export function Incidents() {
  const query = usePages<Incident>('/incidents?limit=50', ['system']);
  return (
    <Loaded query={query}>
      {(incidents) =>
        incidents.length === 0 ? (
          <Empty icon={ShieldCheck} title="No incidents">
            <p>
              <Patrol />
            </p>
          </Empty>
        ) : (
          <Section title="Incidents" hint={<Patrol />}>
            <div className="card list">
              {incidents.map(({ id, kind, state, text, acknowledgedBy, openedAt }) => (
                <Link key={id} href={hrefOf(id)} className="item" data-row>
                  <div className="grow">
                    <p className="goal">{text}</p>
                    <p className="muted small">
                      {nameOf(kind)} · <When at={openedAt} />
                      {acknowledgedBy && ` · Acknowledged by ${acknowledgedBy}`}
                    </p>
                  </div>
                  <State state={state} />
                  <ChevronRight className="faint" />
                </Link>
              ))}
            </div>
            <More query={query} />
          </Section>
        )
      }
    </Loaded>
  );
}

export function OneIncident({ id }: { id: string }) {
  return (
    <Loaded query={useRead<Incident>(`/incidents/${encodeURIComponent(id)}`, ['system'])}>
      {({ kind, state, text, ticket, evidence, repairs, acknowledgedBy, openedAt, closedAt }) => (
        <>
          <Section title={nameOf(kind)} actions={<State state={state} />}>
            <div className="card padded stack">
              <p className="wrap">
                <Inline text={text} />
              </p>
              <Evidence lines={evidence} />
              <p className="row wrap muted">
                {state === 'escalated' && !acknowledgedBy && (
                  <Action act={() => request('POST', `/incidents/${id}/acknowledge`)}>Acknowledge</Action>
                )}
                <span className="grow">{acknowledgedBy && `Acknowledged by ${acknowledgedBy}`}</span>
                {ticket && <IdLink id={ticket} />}
                <IdLink id={id} />
              </p>
            </div>
          </Section>
          <Section title="What the Watchdog did">
            <ol className="card list">
              {[
                { at: openedAt, text: 'found it' },
                ...repairs,
                ...(closedAt ? [{ at: closedAt, text: 'saw that it was over' }] : []),
              ].map((step, index) => (
                <li className="item" key={index}>
                  <span className="grow wrap">
                    <Linked text={capital(step.text)} />
                  </span>
                  <When at={step.at} />
                </li>
              ))}
            </ol>
          </Section>
        </>
      )}
    </Loaded>
  );
}
