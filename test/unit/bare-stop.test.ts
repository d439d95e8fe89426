import { expect, test } from '@jest/globals';
import { parseBareStop } from '../../domain/bare-stop.js';

test.each(['stop', 'STOP!!', ' Stop.\n', 'please stop', '@super-agent stop', '`stop`', 'ｓｔｏｐ', '停止。'])(
  '%j stops',
  (text) => {
    expect(parseBareStop(text, 'super-agent')).toEqual({});
  },
);

test.each(["don't stop", 'stop?', 'stop the dev server', 'stop all logging', 'unstoppable', ''])(
  '%j is for a model to read',
  (text) => {
    expect(parseBareStop(text, 'super-agent')).toBeUndefined();
  },
);

test('a stop may name its target', () => {
  expect(parseBareStop('Stop all', 'Robin')).toEqual({ target: 'all' });
  expect(parseBareStop('Robin, stop `tkt_abc`', 'Robin')).toEqual({ target: 'tkt_abc' });
});
