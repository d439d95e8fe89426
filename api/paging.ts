/** `rows` was fetched with one more than the limit, which tells whether there is another page. */
export function page<Row, Item>(
  rows: Row[],
  limit: number,
  present: (row: Row) => Item,
  cursor: (last: Row) => string | number,
) {
  const shown = rows.slice(0, limit);
  const last = shown.at(-1);
  return { items: shown.map(present), next: rows.length > limit && last ? String(cursor(last)) : null };
}

export const asIs = <Row>(row: Row): Row => row;
export const byId = ({ id }: { id: string }): string => id;

/** A page of a list whose cursor is the number of items so far. */
export const countedPage = <Item>(items: Item[], { after, limit }: { after: number; limit: number }) =>
  page(items, limit, asIs, () => after + limit);

/** The only page of a list that is always short. */
export const onePage = <Item>(items: Item[]) => ({ items, next: null });
