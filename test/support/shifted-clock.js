// Loaded into an instance through NODE_OPTIONS. It moves the Temporal worker's clock ahead by the milliseconds in the
// file TEST_CLOCK_FILE, so that a test need not wait for midnight. Temporal and the database keep the real time.
import { readFileSync } from 'node:fs';

if (process.argv[2] === 'worker') {
  const realNow = Date.now;
  Date.now = () => realNow() + Number(readFileSync(process.env.TEST_CLOCK_FILE, 'utf8'));
}
