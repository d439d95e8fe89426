/** Prints what is wrong with Temporal's file. It is a program of its own so that `start` does not keep SQLite in memory. */
import { messageOf } from '../../domain/errors.js';
import { findDamage } from './temporal-file.js';

findDamage(process.argv[2]!).then(
  (damage) => process.stdout.write(damage ?? ''),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
  },
);
