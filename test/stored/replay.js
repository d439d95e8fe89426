// Replays a file of histories against the built workflows. It is a process of its own, so that it loads them as a
// Temporal worker does, and not through jest.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

const histories = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const codePath = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));
Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: { core: 'ERROR' }, forward: {} } },
});

const failures = [];
for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle: { codePath } }, histories)) {
  if (error) failures.push(`${workflowId}: ${error.message}`);
}
const types = histories.map(
  ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType.name,
);
console.log(JSON.stringify({ types: [...new Set(types)].sort(), failures }));
