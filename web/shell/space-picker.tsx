import { Boxes, Check, ChevronsUpDown } from 'lucide-react';
import { useState } from 'react';
import { Dialog } from '../components/dialog';
import { switchSpace, useSpaces } from '../data/spaces';

/** Shows nothing to someone who has no choice. */
export function SpacePicker({ className }: { className: string }) {
  const { spaces, current } = useSpaces();
  const [open, setOpen] = useState(false);
  if (!current || spaces.length < 2) return null;
  return (
    <div className={className}>
      <button
        type="button"
        className="space-item"
        aria-label={`Space: ${current.name}`}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        <Boxes />
        <span className="grow truncate">{current.name}</span>
        <ChevronsUpDown />
      </button>
      {open && (
        <Dialog title="Your spaces" onClose={() => setOpen(false)}>
          <div className="dialog-body space-choices">
            {spaces.map((space) => (
              <button
                key={space.name}
                type="button"
                className="space-item"
                aria-current={space.current}
                onClick={() => (space.current ? setOpen(false) : switchSpace(space.name))}
              >
                <span className="grow truncate">{space.name}</span>
                {space.current && <Check />}
              </button>
            ))}
          </div>
        </Dialog>
      )}
    </div>
  );
}
