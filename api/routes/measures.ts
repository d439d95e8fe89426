import type { RequestHandler, Router } from 'express';
import pMap from 'p-map';
import { SYSTEM } from '../../domain/api/system.js';
import { messageOf } from '../../domain/errors.js';
import { exposition, type Sample } from '../../domain/operations/measures.js';
import type { Space } from '../../domain/spaces/spaces.js';
import { log } from '../../runtime/log.js';
import type { Database, Spaces } from '../../store/database.js';
import { spacesOpenTo } from '../auth.js';
import { onePage } from '../paging.js';
import { mount, routes, serve } from '../serve.js';

/** A scrape must leave some of the pool's connections to messages. */
const SPACES_AT_ONCE = 3;

export function measureRoutes({ read }: Database<'measures'>): Router {
  return routes(serve(SYSTEM.listMeasures, async ({ query }) => onePage(await read.measures.byHour(query.hours))));
}

const samplesOf = async ({ read }: Database<'measures'>) => [
  ...(await read.measures.totals()),
  ...(await read.measures.gauges()),
];

/** A space that cannot be read shows as that, and does not cost the others their figures. */
async function labelledSamples(spaces: Spaces, { key, name }: Space): Promise<Sample[]> {
  const samples = await samplesOf(spaces.get(key)).catch((error: unknown) => {
    log.warn({ space: name, problem: messageOf(error) }, "Could not read a space's metrics");
    return undefined;
  });
  const readable = { name: 'space_readable', labels: [], bucket: 0, count: 0, sum: samples ? 1 : 0 };
  return [...(samples ?? []), readable].map((sample) => ({ ...sample, space: name! }));
}

export function metricRoutes(spaces: Spaces, guard: RequestHandler): Router {
  return routes(
    mount(SYSTEM.getMetrics, guard, async (request, response) => {
      const open = spacesOpenTo(request);
      const samples = open.some(({ name }) => name === null)
        ? await samplesOf(spaces.first)
        : (await pMap(open, (space) => labelledSamples(spaces, space), { concurrency: SPACES_AT_ONCE })).flat();
      response.type('text/plain; version=0.0.4').send(exposition(samples));
    }),
  );
}
