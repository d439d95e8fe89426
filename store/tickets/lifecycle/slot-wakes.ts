/** Tells the Router concerned that a slot is wanted or free. */
import { only, type Session } from '../../sql.js';

export async function askForSlot({ sql, wake }: Session, id: string): Promise<void> {
  const { context } = only(
    await sql<{ context: string }>`SELECT context_of(chat) AS context FROM tickets WHERE id = ${id}`,
  );
  wake({ workflow: 'router', key: context, reason: 'slots', id });
}

/** The Router that started the Ticket hears of this, even if the Ticket has gone to another person since. */
export async function releaseSlot({ sql, wake }: Session, id: string): Promise<void> {
  const released = await sql<{ context: string }>`
    UPDATE slots SET held = false, told = false, position = nextval('positions') WHERE ticket = ${id} AND held
    RETURNING context`;
  for (const { context } of released) wake({ workflow: 'router', key: context, reason: 'slots', id });
}
