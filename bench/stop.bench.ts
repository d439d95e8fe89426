import { test } from '@jest/globals';
import { useAgent } from '../test/support/agent.js';
import { Gate } from '../test/support/files.js';
import { bash } from '../test/support/model.js';
import { printTimings } from './report.js';

const agent = useAgent();

test.each([
  ['an ordinary command', ''],
  ['a command that ignores SIGTERM', "trap '' TERM;"],
])('from "stop" to the death of %s', async (name, prelude) => {
  const millis = [];
  for (let run = 0; run < 20; run++) {
    const gate = new Gate();
    const task = await agent.task(`${name} ${run}`);
    await task.reply(bash(`${prelude} ${gate.command}`));
    await gate.started();
    const began = performance.now();
    await task.say('stop');
    await gate.killed();
    millis.push(performance.now() - began);
  }
  printTimings(`Stop, ${name}`, millis);
});
