import type { Router } from 'express';
import { SPACES } from '../../domain/api/spaces.js';
import { Problem } from '../../domain/errors.js';
import type { Spaces } from '../../store/database.js';
import { spacesOpenTo } from '../auth.js';
import { onePage } from '../paging.js';
import { routes, serve } from '../serve.js';
import { chooseSpace, spaceHolding } from '../spaces/choose.js';

export function spaceRoutes(spaces: Spaces): Router {
  const db = spaces.first;

  async function beingDeleted() {
    return (await db.read.spaceDeletions.all())
      .filter(({ cleared }) => !cleared)
      .map(({ name }) => ({ name, people: [], closed: true, deleting: true, current: false }));
  }

  return routes(
    serve(SPACES.listSpaces, async ({ query: { holding }, caller, request }) => {
      const open = spacesOpenTo(request);
      const current = await chooseSpace(spaces, open, request);
      const holder = holding && (await spaceHolding(spaces, open, holding));
      const items = open
        .filter((space) => !holding || space === holder)
        .flatMap((space) => {
          const { name, listed, settings } = space;
          const people = settings.people.map((person) => person.name);
          return name === null ? [] : { name, people, closed: !listed, deleting: false, current: space === current };
        });
      return onePage([...items, ...(caller.token === 'instance' && !holding ? await beingDeleted() : [])]);
    }),

    serve(SPACES.deleteSpace, async ({ params, caller }) => {
      if (caller.token !== 'instance')
        throw new Problem(403, "A space is deleted with the instance's own token, on the server.");
      const { name, cleared } = await db.transaction((tx) => tx.spaceDeletions.begin(params.name, caller.id));
      return { name, finished: cleared };
    }),
  );
}
