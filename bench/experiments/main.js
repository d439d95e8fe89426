// `npm run experiments`. The runs are a jest project, because that is where the tests' support code can be loaded.
import { spawnSync } from 'node:child_process';
import { program } from 'commander';

program
  .name('npm run experiments --')
  .description('Measures the ablation and the batching of the Router from outside. See docs/experiments.md.')
  .option('--only <names...>', 'of full, no-passthrough, one-slot, batching and flood (default: all)')
  .option('--seeds <numbers...>', "the ablation's runs; batching and flood take the first (default: 1 to 5)")
  .option('--scale <number>', "of the ablation's intervals and work, but not of the model's latency", '0.25')
  .option('--rates <numbers...>', 'Triggers a minute (default: 1 10 40 400 4000; for the flood, 400 4000)')
  .option('--minutes <number>', 'how long each rate lasts (default: 1 to 12, the longer the lower)')
  .option('--parallel <number>', 'instances at once, of about 800 MB each', '5')
  .option('--endpoint <url>', 'an OpenAI-compatible base URL, with its key in OPENAI_API_KEY (default: a script)')
  .option('--model <name>', "the endpoint's model")
  .option('--results <folder>', 'where runs are stored and plots drawn', 'bench/experiments/results')
  .option('--report', 'run nothing: report on the stored runs')
  .parse();

// With "bench" among jest's arguments, the support code starts Node.js as people do, and not as tests do.
const jest = ['bench', '--selectProjects', 'experiments', '--runInBand'];
const { status } = spawnSync('npm', ['run', '--silent', 'jest', '--', ...jest], {
  stdio: 'inherit',
  env: { ...process.env, EXPERIMENT_FLAGS: JSON.stringify(program.opts()) },
});
process.exitCode = status ?? 1;
