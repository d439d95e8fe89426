// `npm run eval`. The run itself is a jest project, because that is where the tests' support code can be loaded.
import { spawnSync } from 'node:child_process';
import { program } from 'commander';

program
  .name('npm run eval --')
  .description("Measures a model's judgement as the Router and as a Worker. See docs/evaluation.md.")
  .option('--only <part>', 'routing or coding')
  .option('--split <name>', 'only these routing cases: tuning or held-out')
  .option('--kind <names...>', 'only these routing cases: chatter, request, follow-up, stop, old-task, injection')
  .option('--case <ids...>', 'only these cases or tasks')
  .option('--settings <file>', 'the `models` and `prompts` of settings: prices, time-outs, changed prompts')
  .option('--out <file>', 'where results go as they come; what it holds already is not run again')
  .option('--minutes <number>', 'how long one case or task may take', '10')
  .option('--steps <number>', 'how many model calls one task may take', '30')
  .option('--self-check', 'a script gives the right answers in place of a model, and all must be scored as right')
  .option('--report <file>', 'run nothing, and print the figures of these results')
  .parse();

const { status } = spawnSync('npm', ['run', '--silent', 'jest', '--', '--selectProjects', 'eval', '--runInBand'], {
  stdio: 'inherit',
  env: { ...process.env, EVAL_FLAGS: JSON.stringify(program.opts()) },
});
process.exitCode = status ?? 1;
