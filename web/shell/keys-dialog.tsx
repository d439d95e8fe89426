import { Dialog } from '../components/dialog';
import { MODIFIER } from './keys';
import { PLACES } from './places';

const THEN = 'then';
const GROUPS = {
  Anywhere: [
    ['Search, or go anywhere', MODIFIER, 'K'],
    ['Filter this page', '/'],
    ['Submit a form', MODIFIER, 'Enter'],
    ['Leave a field', 'Esc'],
  ],
  'In a list': [
    ['Next', 'J'],
    ['Previous', 'K'],
    ['Open it', 'O'],
    ['Write to it', 'R'],
    ['Accept, dismiss or acknowledge it', 'E'],
  ],
  'Go to': PLACES.map(({ title, key }) => [title, 'G', THEN, key.toUpperCase()]),
};

export function KeysDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div className="dialog-body keys">
        {Object.entries(GROUPS).map(([group, shortcuts]) => (
          <section key={group}>
            <h3 className="muted small">{group}</h3>
            <dl>
              {shortcuts.map(([what, ...keys]) => (
                <div className="row" key={what}>
                  <dt className="grow">{what}</dt>
                  <dd className="row muted small">
                    {keys.map((key) => (key === THEN ? key : <kbd key={key}>{key}</kbd>))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
