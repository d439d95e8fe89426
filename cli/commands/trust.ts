import { type Command, Option } from 'commander';
import { loadEnvironment } from '../../runtime/environment.js';
import type { DecideOptions } from '../client/approvals.js';
import type { OutputOptions } from '../client/output.js';
import { client } from './shared.js';

const admin = () => import('../client/admin.js');
const approvals = () => import('../client/approvals.js');
const hosts = () => import('../client/hosts.js');
const people = () => import('../client/people.js');
const registries = () => import('../client/registries.js');

export function addTrustCommands(program: Command): void {
  const machine = program.command('machine').description('add, list and revoke machines');
  machine
    .command('add')
    .description('print the command that joins a machine')
    .argument('<name>')
    .option('--owner <person>', 'whose it is; yours by default')
    .option('--shared', "it is the whole team's")
    .option('--json', 'print JSON')
    .action(async (name: string, options: OutputOptions) => (await admin()).addMachine(await client(), name, options));
  machine
    .command('list', { isDefault: true })
    .description('list the machines and their state')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await admin()).listMachines(await client(), options));
  machine
    .command('revoke')
    .description('shut a machine out, and stop its Jobs')
    .argument('<name>')
    .option('--json', 'print JSON')
    .action(async (name: string, options: OutputOptions) =>
      (await admin()).revoke(await client(), 'machines', name, options),
    );

  program
    .command('approvals')
    .description('list the commands that await approval')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await approvals()).listApprovals(loadEnvironment(), options));
  program
    .command('approve')
    .description("allow a command that goes beyond its machine's policy")
    .argument('<id>', 'its apr_… id')
    .option('--always', 'for the rest of its Ticket')
    .addOption(
      new Option('--host', "and always allow its hosts on that machine, as the machine's owner").conflicts('always'),
    )
    .option('--yes', 'do not ask for confirmation')
    .option('--json', 'print the outcome as JSON')
    .action(async (id: string, options: DecideOptions & { always?: boolean; host?: boolean }) =>
      (await approvals()).decide(
        loadEnvironment(),
        id,
        options.host ? 'host' : options.always ? 'ticket' : 'once',
        options,
      ),
    );
  program
    .command('deny')
    .description('refuse such a command')
    .argument('<id>', 'its apr_… id')
    .option('--json', 'print the outcome as JSON')
    .action(async (id: string, options: DecideOptions) =>
      (await approvals()).decide(loadEnvironment(), id, 'denied', options),
    );

  const host = program.command('host').description('list and forget the hosts that are always allowed on this machine');
  host
    .command('list', { isDefault: true })
    .description('list those that were allowed in answer to a request')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await hosts()).listHosts(loadEnvironment(), options));
  host
    .command('forget')
    .description('have commands ask for one again')
    .argument('<host>')
    .action(async (name: string) => (await hosts()).forgetHost(loadEnvironment(), name));

  const registry = program
    .command('registry')
    .description("let Tickets install from this machine's private registries");
  registry
    .command('list', { isDefault: true })
    .description('list those that your npm, pip and uv configuration names')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await registries()).listRegistries(loadEnvironment(), options));
  registry
    .command('allow')
    .description("let members' Tickets install from one, with your login")
    .argument('<host>')
    .action(async (host: string) => (await registries()).allowRegistry(loadEnvironment(), host));
  registry
    .command('forget')
    .description('take that back')
    .argument('<host>')
    .action(async (host: string) => (await registries()).forgetRegistry(loadEnvironment(), host));

  const person = program.command('people').description("list the people, and say who holds the instance's token");
  person
    .command('list', { isDefault: true })
    .description('list the people and their ids')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await people()).listPeople(await client(), options));
  person
    .command('me')
    .description("say once who you are, as the holder of the instance's token")
    .argument('<name>', 'the name or id of an owner in settings, or a name to add as one')
    .option('--json', 'print JSON')
    .action(async (name: string, options: OutputOptions) =>
      (await people()).nameOperator(await client(), name, options),
    );

  const token = program.command('token').description("add, list and revoke people's API tokens");
  token
    .command('add')
    .description('print a new token')
    .argument('<name>', 'a person or a peer in settings, or a name for a bridge')
    .option('--bridge', "for a program that relays other people's messages")
    .option('--peer', 'for another agent, which asks over A2A')
    .option('--json', 'print JSON')
    .action(async (name: string, options: OutputOptions & { bridge?: boolean; peer?: boolean }) =>
      (await admin()).addToken(await client(), name, options),
    );
  token
    .command('list', { isDefault: true })
    .description('list the tokens')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await admin()).listTokens(await client(), options));
  token
    .command('revoke')
    .description('end a token')
    .argument('<id>', 'its tok_… id')
    .option('--json', 'print JSON')
    .action(async (id: string, options: OutputOptions) =>
      (await admin()).revoke(await client(), 'tokens', id, options),
    );

  program
    .command('audit')
    .description('show the newest commands, approvals and changes')
    .option('--limit <number>', 'how many', '50')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions & { limit: string }) => (await admin()).audit(await client(), options));
}
