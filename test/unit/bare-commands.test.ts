import { expect, test } from '@jest/globals';
import { parseBareCommand } from '../../domain/messages/bare-commands.js';

test.each(['stop', 'STOP!!', ' Stop.\n', 'please stop', '@super-agent stop', '`stop`', 'ｓｔｏｐ', '停止。'])(
  '%j stops',
  (text) => {
    expect(parseBareCommand(text, 'super-agent')).toEqual({ verb: 'stop' });
  },
);

test.each(["don't stop", 'stop?', 'stop the dev server', 'stop all logging', 'unstoppable', ''])(
  '%j is for a model to read',
  (text) => {
    expect(parseBareCommand(text, 'super-agent')).toBeUndefined();
  },
);

test('a stop may name its target', () => {
  expect(parseBareCommand('Stop all', 'Robin')).toEqual({ verb: 'stop', target: 'all' });
  expect(parseBareCommand('Robin, stop `tkt_abc`', 'Robin')).toEqual({ verb: 'stop', target: 'tkt_abc' });
});

test.each([
  ['Continue, please.', { verb: 'continue' }],
  ['continue `tkt_abc`', { verb: 'continue', target: 'tkt_abc' }],
  ['Status?', { verb: 'status' }],
  ['continue?', undefined],
  ['continue with the docs', undefined],
  ['deny apr_1 because it is Friday', { verb: 'deny', target: 'apr_1' }],
  ['approve apr_1 if the tests pass', { verb: 'yes', target: 'apr_1' }],
  ['deny access to guests', undefined],
])('%j is %j', (text, command) => {
  expect(parseBareCommand(text, 'super-agent')).toEqual(command);
});
