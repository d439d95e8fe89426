import { createHash } from 'node:crypto';

/** Each purpose has a stream of its own, so that drawing more for one changes nothing of another. */
export function seeded(seed: number, purpose: string) {
  let drawn = 0;
  const next = () => createHash('sha256').update(`${seed}/${purpose}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  const shuffled = <T>(items: readonly T[]): T[] =>
    items
      .map((item) => ({ item, rank: next() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  return {
    between,
    shuffled,
    chance: (share: number) => next() < share,
    pick: <T>(items: readonly T[]): T => items[between(0, items.length - 1)]!,
    /** As from a pack of cards: none comes again before each has come. */
    deal: <T>(items: readonly T[], count: number): T[] =>
      Array.from({ length: Math.ceil(count / items.length) }, () => shuffled(items))
        .flat()
        .slice(0, count),
  };
}

export type Random = ReturnType<typeof seeded>;
