import type { Command } from 'commander';

/** In the order in which a newcomer needs them. A command that is in none comes last. */
const GROUPS = {
  'Starting:': 'start init open doctor status',
  'Talking:': 'chat send search triggers memories routines',
  'Tickets:': 'tickets show logs diff stop pause resume retry take-over hand-back',
  'Machines and approvals:': 'machine approvals approve deny token audit',
  'Looking after it:': 'config watchdog channels slack-app backup restore schema',
  'Running one part:': 'api worker daemon',
};

export function groupHelp(program: Command): void {
  const order = Object.entries(GROUPS).flatMap(([heading, names]) =>
    names.split(' ').map((name) => ({ heading, name })),
  );
  const place = (command: Command) => order.findIndex(({ name }) => name === command.name());
  for (const command of program.commands) command.helpGroup(order[place(command)]?.heading ?? 'Commands:');
  const rank = (command: Command) => (place(command) < 0 ? order.length : place(command));
  (program.commands as Command[]).sort((a, b) => rank(a) - rank(b));
}
