import type { Router } from 'express';
import { PEOPLE } from '../../domain/api/people.js';
import { Problem } from '../../domain/errors.js';
import { everyone, isListed, nameOf, operatorOf } from '../../domain/people/people.js';
import type { Database } from '../../store/database.js';
import { isOperator } from '../auth.js';
import { onePage } from '../paging.js';
import { routes, serve } from '../serve.js';

export function peopleRoutes(db: Database<'settings'>, { settingsFile }: { settingsFile?: string }): Router {
  return routes(
    serve(PEOPLE.listPeople, async ({ caller }) => {
      // Owners keep the directory of all spaces. A member knows only of their own space's people.
      const settings = await db.read.settings[caller.role === 'owner' ? 'whole' : 'current']();
      const present = new Map(everyone(settings).map((person) => [person.id, person]));
      // Only owners can bring someone back, and so only they need the ids of those who have left.
      const ids = [...new Set([...present.keys(), ...(caller.role === 'owner' ? settings.names.keys() : [])])];
      return onePage(
        ids.map((id) => ({
          id,
          name: nameOf(settings, id),
          role: present.get(id)?.role ?? null,
          listed: isListed(settings, id),
          operator: id === settings.operator,
        })),
      );
    }),

    serve(PEOPLE.nameOperator, ({ body: { name }, request }) =>
      db.transaction(async (tx) => {
        const before = await tx.settings.whole();
        if (!isOperator(request, before))
          throw new Problem(
            403,
            "Only the holder of the instance's token can say this, with that token or a link that it has made.",
          );
        const notices = await tx.settings.nameOperator(name);
        const after = await tx.settings.whole();
        const operator = operatorOf(after);
        if (settingsFile && after.version !== before.version)
          notices.push(
            `Add ${operator.name} as an owner in ${settingsFile} too, or saving that file will take the name away.`,
          );
        return { id: operator.id, name: operator.name, notices };
      }),
    ),
  );
}
