import { z } from 'zod';

export const pageQuery = z.object({
  /** The `next` of the page before. */
  after: z.string().max(100).optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(200),
});

/** `rows` was fetched with one more than the limit, which tells whether there is another page. */
export function page<Row, Item>(
  rows: Row[],
  limit: number,
  present: (row: Row) => Item,
  cursor: (last: Row) => string,
) {
  const shown = rows.slice(0, limit);
  const last = shown.at(-1);
  return { items: shown.map(present), next: rows.length > limit && last ? cursor(last) : null };
}

/** For lists whose cursor is the number of items so far. */
export const countedQuery = pageQuery.extend({ after: z.coerce.number().int().min(0).max(1e6).default(0) });

export function countedPage<Item>(items: Item[], { after, limit }: z.infer<typeof countedQuery>) {
  return page(
    items,
    limit,
    (item) => item,
    () => String(after + limit),
  );
}
