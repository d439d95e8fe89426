/** The super-agent command. A subcommand imports its code only when it runs, so that every process stays small. */
import { Command } from 'commander';
import { Problem, Refusal } from '../domain/errors.js';
import { givenVariables } from '../runtime/environment.js';
import { installNetwork } from '../runtime/network.js';
import type { PartMessage } from '../runtime/part.js';
import { VERSION } from '../runtime/version.js';
import { addPartCommands } from './commands/parts.js';
import { addSpaceOption } from './commands/spaces.js';
import { addStartingCommands } from './commands/starting.js';
import { addTalkingCommands } from './commands/talking.js';
import { addTicketCommands } from './commands/tickets.js';
import { addTrustCommands } from './commands/trust.js';
import { addUpkeepCommands } from './commands/upkeep.js';

const program = new Command('super-agent')
  .description('One always-on colleague for a team.')
  .version(VERSION)
  .showHelpAfterError('(add --help for the options)');

program.hook('preAction', () => {
  try {
    installNetwork(givenVariables());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The subcommand reads .env again and reports its mistake, which doctor does as one check among others.
    installNetwork({});
  }
});

addSpaceOption(program);

// --help lists them in this order, which is the one in which a newcomer needs them.
addStartingCommands(program.commandsGroup('Starting:'));
addTalkingCommands(program.commandsGroup('Talking:'));
addTicketCommands(program.commandsGroup('Tickets:'));
addTrustCommands(program.commandsGroup('Machines and approvals:'));
addUpkeepCommands(program.commandsGroup('Looking after it:'));
addPartCommands(program.commandsGroup('Running one part:'));

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof Refusal || error instanceof Problem)) throw error;
  console.error(error.message);
  if (process.connected) process.send?.({ refusal: error.message } satisfies PartMessage, () => process.exit(1));
  else process.exit(1);
});
