/** Plans a search from how common its words are, so that its cost does not grow with the history. */
import { queryWords, stemsOf, termsOf } from './terms.js';

/** A term, or with `prefix` all the terms that begin with it. */
export interface Probe {
  term: string;
  prefix: boolean;
}

export interface CountedProbe extends Probe {
  documents: number;
}

export interface Plan {
  /** A document's score is the sum of the weights of the queries that it matches. Every string here is a tsquery. */
  scored: { query: string; weight: number }[];
  /** Queries that each match only a fraction of all documents. The newest matches of each are scored. */
  selective: string[];
  /** A query that matches any of the words. It is tried only on the newest documents. */
  any: string;
}

const MAX_QUERY_WORDS = 80;
const MAX_SCORED_WORDS = 10;
const EXACT_SHARE = 0.5;
/** Every document with a rare word is scored, up to this many in all. */
export const MAX_RARE = 400;
const MAX_COMBINED = 4;
/** A word in more than this share of the documents tells little and is slow to look up. */
const COMMON_SHARE = 0.15;

/** A long history shows by itself which words are common. In a short one, "that" can be as rare as any name. */
const FILLERS = new Set(
  (
    'a about an and are at be did do for from had has have how i in is it me my of on or our that the thing this to ' +
    'was we were what when where which who with you'
  ).split(' '),
);

/** Each word of the query gives a probe for the word itself, and then one for each of its stems. */
export function probesOf(query: string): Probe[][] {
  const words = queryWords(query);
  const distinctive = words.filter((word) => !FILLERS.has(word));
  return (distinctive.length > 0 ? distinctive : words)
    .slice(0, MAX_QUERY_WORDS)
    .map((word) => [{ term: word, prefix: false }, ...stemsOf(word).map((term) => ({ term, prefix: true }))]);
}

/** Terms hold only letters, marks and digits, so they need no escaping. */
const tsquery = ({ term, prefix }: Probe) => `'${term}'${prefix ? ':*' : ''}`;
const joined = (probes: Probe[], operator: '&' | '|') => probes.map(tsquery).join(` ${operator} `);
const rarestFirst = (a: CountedProbe, b: CountedProbe) => a.documents - b.documents;

/** Returns undefined if no word of the query occurs anywhere. */
export function planSearch(counted: CountedProbe[][], total: number): Plan | undefined {
  const words = counted
    .flatMap((probes) => {
      const found = probes.filter(({ documents }) => documents > 0);
      const exact = found.find(({ prefix }) => !prefix);
      const loose = found.find(({ prefix }) => prefix) ?? exact;
      return loose ? [{ loose, exact }] : [];
    })
    .sort((a, b) => rarestFirst(a.exact ?? a.loose, b.exact ?? b.loose))
    .slice(0, MAX_SCORED_WORDS);
  if (words.length === 0) return undefined;

  const rarity = ({ documents }: CountedProbe) => Math.log(1 + total / Math.min(documents, total));
  const scored = words.flatMap(({ loose, exact }) => [
    { query: tsquery(loose), weight: rarity(loose) },
    ...(exact ? [{ query: tsquery(exact), weight: rarity(exact) * EXACT_SHARE }] : []),
  ]);

  const stems = words.map(({ loose }) => loose).sort(rarestFirst);
  let left = MAX_RARE;
  const rare = [...new Set([...stems, ...words.flatMap(({ exact }) => exact ?? [])])]
    .sort(rarestFirst)
    .filter(({ documents }) => (left -= documents) >= 0);
  const rest = stems.filter((stem) => !rare.includes(stem));
  const distinctive = rest.filter(({ documents }) => documents <= total * COMMON_SHARE).slice(0, MAX_COMBINED);
  const pairs = distinctive.flatMap((a, index) => distinctive.slice(index + 1).map((b) => `(${joined([a, b], '&')})`));
  // Common words can be looked up too, as long as one less common word narrows the query.
  const all = distinctive.length > 0 || rare.length === 0 ? rest.slice(0, MAX_COMBINED) : [];

  const selective = [
    joined(rare, '|'),
    all.length > 1 ? joined(all, '&') : '',
    pairs.join(' | '),
    rare.length === 0 ? joined(distinctive.slice(0, 1), '|') : '',
  ];
  return { scored, selective: [...new Set(selective)].filter(Boolean), any: joined(stems, '|') };
}

/** The offset of the excerpt of `length` characters that best matches the query. */
export function bestExcerptOffset(text: string, query: string, length: number): number {
  const words = probesOf(query).map((probes) => probes.slice(0, 2));
  let best = { offset: 0, score: 0 };
  for (let offset = 0; offset + length / 2 < text.length; offset += Math.ceil(length / 2)) {
    const terms = termsOf(text.slice(offset, offset + length));
    const occurs = ({ term, prefix }: Probe) => terms.some((each) => (prefix ? each.startsWith(term) : each === term));
    const score = words.flat().reduce((sum, probe) => sum + (occurs(probe) ? probe.term.length : 0), 0);
    if (score > best.score) best = { offset, score };
  }
  return best.offset + (/^[\uDC00-\uDFFF]/.test(text.charAt(best.offset)) ? 1 : 0);
}
