import {
  Check,
  CircleCheck,
  CircleHelp,
  CirclePause,
  CircleX,
  Coins,
  GitPullRequest,
  Hand,
  Mail,
  ShieldQuestion,
  TriangleAlert,
} from 'lucide-react';
import { Link } from 'wouter';
import { Action } from '../../components/action';
import { count, When } from '../../components/format';
import { Page, Section } from '../../components/page';
import { Empty, Loaded, Notice } from '../../components/states';
import { hrefOf, Linked } from '../../components/text';
import { useRead, useSession } from '../../data/queries';
import type { Column, List, Need } from '../../data/types';
import { BackToFirstRun } from '../first-run';
import { titleOf } from '../tickets/title';
import { accept } from './actions';
import { Approval, Draft, Incident, Takeover } from './bodies';
import { Report } from './report';
import { useNeeds } from './use-needs';

/** In the order of the page: what holds up the most comes first. */
const KINDS = {
  incident: { heading: 'An incident', group: 'Incidents', icon: TriangleAlert, tone: 'red' },
  approval: { heading: 'It needs your approval', group: 'Approvals', icon: ShieldQuestion, tone: 'amber' },
  draft: { heading: 'It has drafted a mail', group: 'Approvals', icon: Mail, tone: 'amber' },
  question: { heading: 'It has a question', group: 'Questions', icon: CircleHelp, tone: 'amber' },
  budget: { heading: 'Its budget is used up', group: 'Questions', icon: Coins, tone: 'amber' },
  paused: { heading: 'It is paused', group: 'Questions', icon: CirclePause, tone: 'amber' },
  takeover: { heading: 'You have taken over', group: 'Taken over', icon: Hand, tone: 'blue' },
  failure: { heading: 'It has failed', group: 'Failures', icon: CircleX, tone: 'red' },
  review: { heading: 'It waits for your review', group: 'Results', icon: GitPullRequest, tone: 'green' },
  result: { heading: 'It is done', group: 'Results', icon: CircleCheck, tone: 'green' },
};
const GROUPS = [...new Set(Object.values(KINDS).map(({ group }) => group))];

function NeedBody({ need }: { need: Need }) {
  switch (need.kind) {
    case 'approval':
      return <Approval need={need} />;
    case 'draft':
      return <Draft need={need} />;
    case 'incident':
      return <Incident need={need} />;
    case 'takeover':
      return <Takeover need={need} />;
    default:
      return <Report need={need} />;
  }
}

/** On its Ticket's own page it is headed by its kind, and not by the goal. */
export function NeedCard({ need, inTicket }: { need: Need; inTicket?: boolean }) {
  const { icon: Icon, tone, heading } = KINDS[need.kind];
  return (
    <article className="card need" tabIndex={-1} data-row>
      <header>
        <Icon className={`tone-${tone}`} />
        <h3 className="grow wrap">
          {need.kind === 'incident' ? (
            <Linked text={need.text} />
          ) : inTicket ? (
            heading
          ) : (
            <Link href={hrefOf(need.ticket.id)}>{titleOf(need.ticket)}</Link>
          )}
        </h3>
        <When at={need.at} />
      </header>
      <NeedBody need={need} />
    </article>
  );
}

function Nothing() {
  const columns = useRead<List<Column>>('/board?limit=1', ['tickets']).data?.items ?? [];
  const busy = columns.reduce(
    (sum, column) => sum + (['queued', 'working'].includes(column.status) ? column.count : 0),
    0,
  );
  return (
    <Empty icon={Check} title="Nothing needs you">
      <p>
        {busy > 0 && `${count(busy, 'Ticket')} ${busy === 1 ? 'is' : 'are'} under way. `}
        Questions, approvals and results will come here.
      </p>
      <div className="row">
        <Link href="/chat" className="button">
          Ask for something
        </Link>
        {busy > 0 && (
          <Link href="/tickets" className="button quiet">
            See the board
          </Link>
        )}
      </div>
    </Empty>
  );
}

function Group({ title, needs }: { title: string; needs: Need[] }) {
  const results = needs.flatMap((need) => (need.kind === 'result' ? [need] : []));
  if (needs.length === 0) return null;
  const all = results.length > 1 && (
    <Action kind="quiet" act={() => accept(results, `Accepted ${count(results.length, 'result')}`)}>
      Accept all
    </Action>
  );
  return (
    <Section title={title} actions={all}>
      {needs.map((need) => (
        <NeedCard key={need.id} need={need} />
      ))}
    </Section>
  );
}

export function Needs() {
  const { problems } = useSession();
  return (
    <Page title="Needs you">
      {problems.length > 0 && (
        <Notice>
          {problems.join(' ')}
          <BackToFirstRun />
        </Notice>
      )}
      <Loaded query={useNeeds()}>
        {({ items }) =>
          items.length === 0 ? (
            <Nothing />
          ) : (
            <div className="needs">
              {GROUPS.map((title) => (
                <Group key={title} title={title} needs={items.filter(({ kind }) => KINDS[kind].group === title)} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
