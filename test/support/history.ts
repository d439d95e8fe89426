/** Long histories, written through the store's own code, because HTTP would take minutes. */
import fc from 'fast-check';
import { runSql } from './sql.js';
import { openStore } from './store.js';

const COMMON =
  'the to a is it and we that of in for on this you with can not be have but are do was what when build test deploy fix error ' +
  'page user server review merge branch release customer ticket meeting today tomorrow thanks please check change data file login';
const SYLLABLES = 'ba ko ri tu me sa lo ni ve da pu zi fo ge la mi no re shi tor ven bel car dun'.split(' ');
const HAN = [
  ...'的一是在不了有和人这中大为上个我以要他时来用们生到作地于出就分对成会可主发年动同工也能下过子说产种面而方后多定行学法所得经',
];
const VOCABULARY = 30_000;

/** Seeded chatter in which a word's frequency falls with its rank, as in real text. One message in ten is Chinese. */
export function chatter(seed: number): () => string {
  const [random] = fc.sample(fc.infiniteStream(fc.noBias(fc.integer({ min: 0, max: 999_999 }))), { seed, numRuns: 1 });
  const share = () => (random!.next().value as number) / 1e6;
  const rank = (of: number) => Math.floor(of ** share()) - 1;
  const common = COMMON.split(' ');
  const madeUp = (n: number): string =>
    n === 0 ? '' : SYLLABLES[n % SYLLABLES.length] + madeUp(Math.floor(n / SYLLABLES.length));
  const word = (n: number) => common[n] ?? madeUp(n);
  return () => {
    const length = 4 + rank(60);
    return share() < 0.1
      ? Array.from({ length: length * 2 }, () => HAN[rank(HAN.length)]).join('')
      : Array.from({ length }, () => word(rank(VOCABULARY))).join(' ');
  };
}

/** An instance, as far as its database goes. */
interface HasDatabase {
  databaseUrl: string;
}

/** For what no route can do, such as making a day pass. */
export const withSql = <Row extends object>(agent: HasDatabase, statement: string): Promise<Row[]> =>
  runSql(agent.databaseUrl, statement);

const PER_TRANSACTION = 250;

export async function addHistory(agent: HasDatabase, messages: number, nextText = chatter(1)): Promise<void> {
  const db = await openStore(agent.databaseUrl);
  for (let added = 0; added < messages; added += PER_TRANSACTION) {
    await db.transaction(async (tx) => {
      const { id: thread } = await tx.threads.named('web', `chatter-${added}`);
      for (let n = 0; n < PER_TRANSACTION; n++) {
        await tx.triggers.add({
          thread,
          kind: 'ignored',
          event: 'message',
          author: 'Bo',
          role: 'member',
          text: nextText(),
        });
      }
    });
  }
  await db.close();
}
