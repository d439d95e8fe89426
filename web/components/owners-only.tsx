import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession } from '../data/queries';
import { Empty } from './states';

/** The API refuses the others anyway. This spares them the refusal. */
export function OwnersOnly({ children }: { children: ReactNode }) {
  if (useSession().role === 'owner') return children;
  return (
    <Empty icon={Lock} title="This is for owners">
      <p>An owner can change your role, under People in Settings.</p>
    </Empty>
  );
}
