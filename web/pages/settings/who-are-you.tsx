import { useState } from 'react';
import { Button } from '../../components/button';
import { Field, FormDialog } from '../../components/dialog';
import { Section } from '../../components/page';
import { request } from '../../data/client';
import { checkSession, useAction, useSession } from '../../data/queries';
import type { Person } from '../../data/types';
import { notices } from './document';

function NameForm({ onClose }: { onClose: () => void }) {
  const naming = useAction(
    async (body: object) => {
      notices.set((await request<{ notices: string[] }>('PUT', '/people/operator', body)).notices);
      await checkSession();
      onClose();
    },
    { inPlace: true },
  );
  return (
    <FormDialog title="Say who you are" submit="Save" action={naming} onSubmit={naming.mutate} onClose={onClose}>
      <Field
        label="Your name"
        hint="If you have listed yourself as an owner already, give that name, but never a colleague’s. You say this only once."
      >
        {(ids) => <input {...ids} name="name" required pattern=".*\S.*" title="Your name" autoComplete="name" />}
      </Field>
    </FormDialog>
  );
}

/** Only the holder of the instance's token is asked, and only while settings do not list them. */
export function WhoAreYou({ people }: { people: Person[] }) {
  const { id, name } = useSession();
  const [asking, setAsking] = useState(false);
  if (!people.some((person) => person.id === id && person.operator && !person.listed)) return null;
  return (
    <Section
      title={`You are called “${name}”`}
      hint="Your chat, your Tickets and your machines stay yours, whoever else you add."
      actions={
        <Button kind="primary" onClick={() => setAsking(true)}>
          Say who you are
        </Button>
      }
    >
      {asking && <NameForm onClose={() => setAsking(false)} />}
    </Section>
  );
}
