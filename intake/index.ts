/** Takes messages in. A message is admitted by rule and committed with its deliveries; signals follow the commit. */
import type { Intake } from '../channels/channel.js';
import { log } from '../runtime/log.js';
import { tellOperator } from '../runtime/part.js';
import type { Database } from '../store/database.js';
import { accept } from './accept.js';
import type { IntakeTables } from './tables.js';
import { inAuthorsTurn } from './turns.js';

/** With `quiet`, the operator is not told of a change of health, because another space's Intake tells them. */
export function createIntake(db: Database<IntakeTables>, { quiet = false } = {}): Intake {
  return {
    settings: () => db.read.settings.current(),
    isListed: async (channel, user) => (await db.read.settings.whole()).people.some((each) => each[channel] === user),
    languageOf: (person) => db.read.languages.of(person),
    defer: (source, arrivals) => db.transaction((tx) => tx.sources.add(source, arrivals)),
    asDeferred: (text) => db.read.sources.asStored(text),
    keysLike: (...where) => db.read.triggers.keysLike(...where),
    followed: (repo) => db.read.pulls.followed(repo),
    threadWithMessage: (...where) => db.read.threads.withMessage(...where),
    findPost: (query) => db.read.posts.find(query),
    recordPost: (...post) => db.transaction((tx) => tx.posts.add(...post)),
    activeThreadKeys: (...where) => db.read.threads.activeThreadKeys(...where),
    async setHealth(name, problem) {
      // Every round of a healthy source gets here, so this case avoids the write lock.
      if (problem === null && !(await db.read.sources.hasProblem(name))) return;
      if ((await db.transaction((tx) => tx.sources.setProblem(name, problem))) && !quiet)
        tellOperator(`${name}: ${problem ?? 'its problem is over.'}`);
    },
    keepImage: (bytes) => db.transaction((tx) => tx.images.add(bytes)),
    keepFile: (file) => db.transaction((tx) => tx.files.add(file)),
    async findFile(id, reader) {
      const file = await db.read.files.find(id, reader);
      return file && db.read.files.loadable(file);
    },
    async accept(message) {
      const { id, thread, channel, kind } = await inAuthorsTurn(message.author.id, () =>
        db.transaction((tx) => accept(tx, message)),
      );
      log[kind === 'ignored' ? 'debug' : 'info']({ trigger: id, thread, channel, kind }, 'Took a Trigger in');
      return { trigger: id, thread };
    },
  };
}
