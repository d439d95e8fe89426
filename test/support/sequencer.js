import Sequencer from '@jest/test-sequencer';

/** On a fresh machine jest goes by a file's size, which would leave these for the end, with the other cores idle. */
const SLOW_FOR_THEIR_SIZE = /\/(chaos|install|link|start|crash|providers|joining|upgrade)\.test\.ts$/;

export default class extends Sequencer {
  sort(tests) {
    const isSlow = ({ path }) => Number(SLOW_FOR_THEIR_SIZE.test(path));
    return super.sort(tests).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}
