import type { Router } from 'express';
import { SPACES } from '../../domain/api/spaces.js';
import { spacesOpenTo } from '../auth.js';
import { onePage } from '../paging.js';
import { routes, serve } from '../serve.js';

export function spaceRoutes(): Router {
  return routes(
    serve(SPACES.listSpaces, ({ request }) =>
      onePage(
        spacesOpenTo(request).flatMap(({ name, listed, settings }) =>
          name === null ? [] : { name, people: settings.people.map((person) => person.name), closed: !listed },
        ),
      ),
    ),
  );
}
