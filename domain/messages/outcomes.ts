/** What became of a Trigger. Its record is a list of these, and the sentences that people read are derived from it. */
import { type Decision, VERDICT_WORDS } from '../calls/approvals.js';

export type Outcome = {
  /** The Router's reason for its decision, in its own words. */
  reason?: string;
} & (
  | { kind: 'admitted'; as: 'request' | 'candidate' | 'ignored'; why: string; settingsVersion?: number }
  | { kind: 'due'; routine: string; occurrence: string }
  | { kind: 'sent'; to: 'Router' | 'judge' | 'Watchdog' }
  | { kind: 'passed' | 'checksStuck' | 'stopped' | 'resumed'; tickets: string[] }
  /** The team's Router has passed the message to its author's own, where a copy has a private record. */
  | { kind: 'passedOn'; again?: true }
  | { kind: 'started'; ticket: string; policy?: string }
  | { kind: 'attached' | 'adopted' | 'joined' | 'endedAlready' | 'shared' | 'unshared' | 'handedOver'; ticket: string }
  /** A Ticket has let go of the message: it ended first, or handed it back for the reason given. */
  | { kind: 'released'; ticket: string; handedBack?: string; toRouter: boolean }
  | { kind: 'replied'; policy?: string }
  | { kind: 'relayed' | 'ignored'; why?: string }
  /** The reply to another report has told of this one too. */
  | { kind: 'covered'; by: string }
  /** Code has decided, since the Router's model could not. `instead` is what code did with a report. */
  | { kind: 'settledByCode'; why: string; instead?: Outcome }
  | { kind: 'keptQuiet' | 'skipped' | 'refused' | 'decisionRefused'; why: string }
  /** A policy applied, but was not free to act. */
  | { kind: 'withheld'; action: 'started' | 'said'; text: string; obstacle: string }
  | { kind: 'remembered'; memory: string; replaces?: string }
  | { kind: 'forgot'; memory: string }
  | { kind: 'scheduled' | 'cancelled'; routine: string }
  | { kind: 'answered'; byCode?: true; problem?: string }
  | { kind: 'askedWhich'; command: 'stop' | 'continue' | 'share' | 'unshare' | 'hand over' }
  | { kind: 'withdrawn'; by: string }
  | { kind: 'funded'; day: boolean; tickets: string[] }
  | { kind: 'decided'; approval: string; verdict: Decision }
  | { kind: 'draftApproved' | 'draftDiscarded'; draft: string }
  | { kind: 'settingsChanged'; change: string; undone: boolean; settingsVersion: number }
  | { kind: 'reminded' | 'withdrewRequests' | 'nothingToStop' | 'noPolicy' | 'fundingRefused' }
  /** A step of a record from format 8, which kept only sentences. */
  | { kind: 'earlier'; text: string; fate: Fate }
);

/** One word for where a Trigger stands. `obeyed` means that code carried it out, and no Router saw it. */
export const FATES = ['deciding', 'routed', 'passed', 'obeyed', 'ignored', 'refused', 'withheld', 'report'] as const;
export type Fate = (typeof FATES)[number];

const because = (what: string, why?: string) => (why ? `${what}, because ${why}` : what);
const underPolicy = (what: string, policy?: string) => (policy ? `${what} under policy ${policy}` : what);

function sentenceOf(outcome: Outcome): string {
  switch (outcome.kind) {
    case 'admitted': {
      const { as, why, settingsVersion } = outcome;
      const sentence = because(as === 'ignored' ? as : `a ${as}`, why);
      return settingsVersion === undefined ? sentence : `${sentence} (settings version ${settingsVersion})`;
    }
    case 'due':
      return `${outcome.routine} was due on ${outcome.occurrence}`;
    case 'sent':
      return `sent to the ${outcome.to}`;
    case 'passed':
      return `passed to ${outcome.tickets.join(', ') || 'no Ticket, since none needs it'}`;
    case 'passedOn':
      return outcome.again ? 'not passed a second time' : "passed on to its author's own Router";
    case 'checksStuck':
      return `told to the people of ${outcome.tickets.join(', ') || 'no Ticket'}`;
    case 'stopped':
    case 'resumed':
      return `${outcome.kind} ${outcome.tickets.join(', ')}`;
    case 'started':
      return underPolicy(`started ${outcome.ticket}`, outcome.policy);
    case 'attached':
      return `attached to ${outcome.ticket}`;
    case 'adopted':
      return `adopted ${outcome.ticket}`;
    case 'joined':
    case 'shared':
    case 'unshared':
      return `${outcome.kind} ${outcome.ticket}`;
    case 'handedOver':
      return `handed ${outcome.ticket} over`;
    case 'endedAlready':
      return `${outcome.ticket} had ended already`;
    case 'released': {
      const { ticket, handedBack, toRouter } = outcome;
      const why = `${ticket} ${handedBack === undefined ? 'ended before reading it' : `handed it back (${handedBack})`}`;
      return toRouter ? because('returned to the Router', why) : why;
    }
    case 'replied':
      return underPolicy('replied', outcome.policy);
    case 'covered':
      return `covered by the reply to ${outcome.by}`;
    case 'relayed':
      return because('relayed as written', outcome.why);
    case 'ignored':
    case 'skipped':
      return because(outcome.kind, outcome.why);
    case 'settledByCode':
      return `${outcome.instead ? sentenceOf(outcome.instead) : 'not acted on'}: ${outcome.why}`;
    case 'keptQuiet':
      return because('kept quiet', outcome.why);
    case 'refused':
      return `refused: ${outcome.why}`;
    case 'decisionRefused':
      return `a decision was refused: ${outcome.why}`;
    case 'withheld':
      return `would have ${outcome.action} "${outcome.text}", but ${outcome.obstacle}`;
    case 'remembered':
      return `remembered ${outcome.memory}${outcome.replaces ? ` in place of ${outcome.replaces}` : ''}`;
    case 'forgot':
      return `forgot ${outcome.memory}`;
    case 'scheduled':
    case 'cancelled':
      return `${outcome.kind} ${outcome.routine}`;
    case 'answered':
      return `answered${outcome.byCode ? ' by code' : ''}${outcome.problem ? `: ${outcome.problem}` : ''}`;
    case 'askedWhich':
      return `asked which Ticket to ${outcome.command}`;
    case 'withdrawn':
      return `withdrawn by ${outcome.by}`;
    case 'funded':
      return `renewed the budget for ${[...(outcome.day ? ['today'] : []), ...outcome.tickets].join(', ')}`;
    case 'decided':
      return `${outcome.approval} was ${VERDICT_WORDS[outcome.verdict]}`;
    case 'draftApproved':
      return `approved ${outcome.draft}`;
    case 'draftDiscarded':
      return `discarded ${outcome.draft}`;
    case 'settingsChanged':
      return `${outcome.change} is ${outcome.undone ? 'undone' : 'applied'}, as version ${outcome.settingsVersion} of settings.`;
    case 'reminded':
      return 'said by code';
    case 'withdrewRequests':
      return 'withdrew requests that had not been started';
    case 'nothingToStop':
      return 'found nothing to stop';
    case 'noPolicy':
      return 'ignored: no policy applies';
    case 'fundingRefused':
      return 'refused, because only an owner extends a budget';
    case 'earlier':
      return outcome.text;
  }
}

export const describeOutcome = (outcome: Outcome): string =>
  outcome.reason ? `${sentenceOf(outcome)} (${outcome.reason})` : sentenceOf(outcome);

/** The whole record as one text, or null if it is empty. */
export const describeOutcomes = (outcomes: Outcome[]): string | null =>
  outcomes.map(describeOutcome).join('; ') || null;

function fateOfStep(outcome: Outcome): Fate {
  switch (outcome.kind) {
    case 'earlier':
      return outcome.fate;
    case 'admitted':
      return outcome.as === 'ignored' ? 'ignored' : 'deciding';
    case 'sent':
      return 'deciding';
    case 'released':
      return outcome.toRouter ? 'deciding' : 'passed';
    case 'settledByCode':
      return outcome.instead ? fateOfStep(outcome.instead) : 'ignored';
    case 'withheld':
      return 'withheld';
    case 'passed':
    case 'adopted':
      return 'passed';
    case 'ignored':
    case 'noPolicy':
    case 'keptQuiet':
    case 'skipped':
    case 'withdrawn':
      return 'ignored';
    case 'refused':
    case 'decisionRefused':
    case 'fundingRefused':
      return 'refused';
    default:
      return 'routed';
  }
}

/** The fate that the newest step has led to. */
export function fateOf(outcomes: Outcome[], isReport: boolean): Fate {
  const fates = outcomes.map(fateOfStep);
  const isGivenUp =
    outcomes.at(-1)?.kind === 'settledByCode' && fates.at(-1) === 'ignored' && fates.at(-2) === 'refused';
  const newest = isGivenUp ? 'refused' : (fates.at(-1) ?? 'deciding');
  if (isReport) return newest === 'withheld' || newest === 'ignored' ? newest : 'report';
  const wasSent = outcomes.some((outcome) => outcome.kind !== 'admitted' && fateOfStep(outcome) === 'deciding');
  return newest === 'routed' && !wasSent ? 'obeyed' : newest;
}
