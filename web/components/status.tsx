import {
  CircleCheck,
  CircleDashed,
  CircleEllipsis,
  CircleMinus,
  CirclePause,
  CircleStop,
  CircleX,
  Contrast,
} from 'lucide-react';
import type { ReactNode } from 'react';
import logo from '../logo.svg';
import type { TicketLine } from '../data/types';
import { capital } from './format';

export type Tone = 'gray' | 'blue' | 'amber' | 'green' | 'red';
type Standing = Pick<TicketLine, 'status'> & { waitsFor?: string | null };

const LOOKS = {
  queued: [CircleDashed, 'gray'],
  working: [Contrast, 'blue'],
  waiting: [CircleEllipsis, 'amber'],
  done: [CircleCheck, 'green'],
  failed: [CircleX, 'red'],
  stopped: [CircleStop, 'gray'],
  dropped: [CircleMinus, 'gray'],
} as const;

const WAITS: Record<string, string> = {
  answer: 'Waiting for an answer',
  approval: 'Waiting for approval',
  review: 'Waiting for review',
  machine: 'Waiting for a machine',
  budget: 'Waiting for a budget',
  peer: 'Waiting for another agent',
  resume: 'Paused',
};

export const statusWords = ({ status, waitsFor }: Standing) => WAITS[waitsFor ?? ''] ?? capital(status);

export function StatusIcon({ status, waitsFor }: Standing) {
  const [Usual, tone] = LOOKS[status];
  const Icon = waitsFor === 'resume' ? CirclePause : Usual;
  return <Icon className={`tone-${tone}`} role="img" aria-label={statusWords({ status, waitsFor })} />;
}

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge">
      {tone && <span className={`dot tone-${tone}`} />}
      {children}
    </span>
  );
}

export function Avatar({ name }: { name: string }) {
  if (name === 'agent') return <img className="avatar" src={logo} alt="" />;
  const hue = [...name].reduce((sum, char) => ((sum + char.codePointAt(0)!) * 137) % 360, 0);
  return (
    <span className="avatar" style={{ background: `oklch(0.48 0.09 ${hue})` }} aria-hidden>
      {[...name][0]?.toUpperCase()}
    </span>
  );
}
