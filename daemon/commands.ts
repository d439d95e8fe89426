/** Starts a command, if and as the policy allows. */
import { basename, delimiter, join, relative } from 'node:path';
import type { ClaimedCall } from '../domain/calls/calls.js';
import { CHANGES_VARIABLE, type InputOf, REPO_VARIABLE } from '../domain/calls/inputs.js';
import type { CallResult } from '../domain/calls/results.js';
import { isForOutsider } from '../domain/machines/machines.js';
import { CHECKOUT_VARIABLE } from '../domain/machines/moves.js';
import { audit } from './audit.js';
import { authorizeCall } from './authorize.js';
import type { CallContext } from './call-context.js';
import { inheritedEnvironment } from './environment.js';
import { copyToFetchFrom } from './forge/fetch.js';
import { Job } from './jobs/job.js';
import { receiveCommits } from './moves/receive.js';
import { keepHostsIfTold, permit } from './policy/permit.js';
import type { Reach } from './policy/reach.js';
import { setUp, SetUpJob } from './prepared/set-up.js';
import { recordFiles } from './receipts/record.js';
import { usableRegistries } from './registries/access.js';
import { registryFiles, registryVariables } from './registries/clients.js';
import { writeChanges } from './repository/changes.js';
import { variablesFor } from './repository/clone.js';
import { type Credit, setUpCredit } from './repository/co-author.js';
import type { Confinement } from './sandbox/confinement.js';
import type { TicketContext } from './ticket-context.js';
import { editableVariables } from './toolchains/editable.js';
import { placeInHome } from './toolchains/home.js';
import { findToolchains, toolchainVariables } from './toolchains/locations.js';
import { copyVersionFiles, versionFilesInHome } from './toolchains/versions.js';
import { TMP } from './workbench/tmp.js';
import { clonesOf, partOf, type Workdir } from './workdir.js';

/** The owner's own folder that the Ticket works in, or on a clone of. */
function workspaceOf({ type, folder, clone }: Workdir): string | undefined {
  if (!clone) return type === 'folder' ? folder : undefined;
  return clone.repo ? undefined : join(clone.source, relative(clone.root, folder));
}

/** Makes the owner's tools treat the clone as they treat the checkout, with the sandbox or without. */
function setUpToolchains({ disk, ticket, workdir }: TicketContext): Record<string, string> {
  const workspace = workspaceOf(workdir);
  if (workdir.clone && workspace) copyVersionFiles(workspace, disk.ticketFolder(ticket));
  const links = join(disk.space(ticket).jobs, 'python');
  const paths = clonesOf(workdir).flatMap(
    ({ clone }) =>
      editableVariables(findToolchains().prefixes, clone, join(links, basename(clone.root))).PYTHONPATH ?? [],
  );
  return paths.length > 0 ? { PYTHONPATH: paths.join(delimiter) } : {};
}

function withCredit(credit: Credit | undefined, variables: Record<string, string>): Record<string, string> {
  if (!credit) return variables;
  const path = variables.PATH ?? inheritedEnvironment().PATH;
  return { ...variables, ...credit.variables, PATH: [credit.folder, path].join(delimiter) };
}

/** Builds a command's sandbox settings, and writes the tools' configuration files into the Ticket's home. */
export function confinementOf(ticketContext: TicketContext, reach: Reach, credit?: Credit): Confinement {
  const { disk, policy, ticket, workdir, who } = ticketContext;
  const { home, tmp } = disk.space(ticket);
  const given = policy.secrets.filter(({ name }) => reach.secrets.includes(name));
  const workspace = workspaceOf(workdir);
  placeInHome(disk, ticket, {
    ...versionFilesInHome(workspace),
    ...registryFiles(ticketContext, workspace, reach.hosts),
  });
  return {
    reach,
    guest: isForOutsider(who) ? ticket : undefined,
    closedPorts: policy.closedPorts,
    secretHosts: Object.fromEntries(given.map(({ name, hosts }) => [name, hosts])),
    registries: usableRegistries(ticketContext),
    variables: withCredit(credit, {
      ...registryVariables(ticketContext, workspace),
      ...toolchainVariables(),
      HOME: home,
      // A Unix socket's path may have only about a hundred bytes, so the short name is used.
      TMPDIR: reach.tmp ? TMP : tmp,
      NODE_USE_ENV_PROXY: '1',
      // mise asks before it runs what a project's configuration says. In the sandbox that can do no harm.
      MISE_TRUSTED_CONFIG_PATHS: [disk.ticketFolder(ticket), workdir.folder].join(delimiter),
      ...(!isForOutsider(who) && policy.env),
    }),
  };
}

/** Starts the Job, or returns a request for approval if the command needs one first. */
async function launch(
  context: CallContext,
  job: Job,
  call: ClaimedCall,
  input: InputOf<'bash'>,
): Promise<CallResult | Job> {
  const ticketContext = await authorizeCall(context, call);
  const { disk, policy, ticket, workdir, who } = ticketContext;
  // The toolchains are set up before `permit`, which lets the command read the files that this step writes.
  const forToolchains = setUpToolchains(ticketContext);
  keepHostsIfTold(ticketContext, call, context.owner);
  const permitted = permit(ticketContext, call, input);
  if (permitted.kind === 'approval') return permitted;
  const { command, interactive = false, timeLimitMs, changes, repo, pull } = input;
  const part = partOf(workdir, input.workspace);
  const copy = repo && (await copyToFetchFrom(context, call.id, part.clone, repo, pull));
  const reach = permitted.reach && { ...permitted.reach, read: [...permitted.reach.read, ...(copy ? [copy] : [])] };
  if (changes && !(await writeChanges({ ...ticketContext, workdir: part }, context.owner, job.files.changes)))
    return { kind: 'text', text: 'The checkout is clean: it has nothing that your clone did not start with.' };
  const checkOut =
    input.commitsFrom && (await receiveCommits({ context, call: call.id, ticket }, workdir, input.commitsFrom));
  const credit = await setUpCredit(ticketContext, context.owner, call.coAuthor);
  const confinement = reach && {
    ...confinementOf(ticketContext, reach, credit),
    isException: permitted.isException || Boolean(copy),
  };

  async function start(further?: Record<string, string>): Promise<Job> {
    audit(disk, 'command', { ticket, job: call.id, for: who, sandboxed: reach !== undefined, command });
    await recordFiles(disk, ticket, call.id);
    await job.launch(
      command,
      {
        cwd: part.folder,
        interactive,
        timeLimitMs: Math.min(timeLimitMs, policy.jobTime),
        limits: policy.limits,
        variables: withCredit(reach ? undefined : credit, {
          ...further,
          ...forToolchains,
          ...(!reach && policy.env),
          ...variablesFor(clonesOf(workdir).find(({ clone }) => clone.trace)?.clone),
          ...(changes && { [CHANGES_VARIABLE]: job.files.changes }),
          ...(checkOut && { [CHECKOUT_VARIABLE]: checkOut }),
          ...(copy && { [REPO_VARIABLE]: copy }),
        }),
        confinement,
      },
      policy.secretValues,
    );
    return job;
  }
  return input.setUp ? setUp(context, ticketContext, { call, input, reach, start }) : start();
}

export async function runCommand(
  context: CallContext,
  call: ClaimedCall,
  input: InputOf<'bash'>,
): Promise<CallResult | Job> {
  if (call.disk !== context.disk.id) return { kind: 'ended', ending: { how: 'unknown' }, output: '' };
  const job = input.setUp ? new SetUpJob(context, call.ticket, call.id) : new Job(context.disk, call.ticket, call.id);
  if (call.cancelled) await job.stop('stopped');
  if (!job.hasBegun) return call.cancelled ? { kind: 'skipped' } : launch(context, job, call, input);
  return job;
}
