import type { ComponentProps } from 'react';
import { useAction } from '../data/queries';
import { Button } from './button';
import { toast } from './toasts';

/** A button that calls the API, is busy meanwhile, and tells how it went. */
export function Action({
  act,
  done,
  ...button
}: ComponentProps<typeof Button> & { act: () => Promise<unknown>; done?: string }) {
  const action = useAction(async () => {
    await act();
    if (done) toast(done);
  });
  return <Button {...button} busy={action.isPending} onClick={() => action.mutate()} />;
}
