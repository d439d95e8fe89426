/** Which machine a Ticket gets, and what it works on there. */
import { Refusal } from '../errors.js';
import { repoIn, repoName } from '../forge/repo-name.js';
import { isAmong } from '../peers/grants.js';
import { isAble, type Machine, MAX_WORKSPACES, type Principal, serves, takesRepo } from './machines.js';
import { mayNotClone, noMachine, noneHasAll, noWorkspace, tooManyWorkspaces } from './placement-texts.js';

export interface Placement {
  machine: Machine;
  /** Null means the machine's first workspace. */
  workspace: string | null;
  /** The further workspaces and repositories, if several were asked for. */
  others?: string[];
}

/** The name is used only in the text of a refusal. */
type Requester = Principal & { name: string };

interface Wanted {
  machine?: string;
  workspace?: string;
  /** Several to hold side by side. `workspace`, if it is given too, comes first. */
  workspaces?: string[];
}

export interface Repos {
  /** The repositories that the Ticket may work on. */
  open: string[];
  /** The repository in which the work was asked for. */
  own?: string;
  /** For a peer, the only workspaces and repositories that the Ticket may be placed in. */
  only?: string[];
}

const READINESS = ['offline', 'on demand', 'online'];

/** Picks the machine that was named or, without a name, the best of the machines that take this work. */
function choose(offers: Machine[], who: Requester, wanted: Wanted): Placement {
  const usable = offers.filter((each) => serves(each, who));
  const named = offers.find(({ name }) => name === wanted.machine);
  // An unknown name is ignored if there is only one machine, since it cannot mean any other.
  if (usable.length === 0 || (named ? !usable.includes(named) : wanted.machine && offers.length > 1)) {
    const asker = who.origin === 'requested' ? who.name : undefined;
    const names = usable.map(({ name }) => name);
    throw new Refusal(noMachine(wanted.machine, asker, names));
  }

  const machines = named ? [named] : usable;
  const names = [...new Set(machines.flatMap(({ workspaces }) => workspaces.map(({ name }) => name)))];
  if (names.length > 1 && wanted.workspace && !names.includes(wanted.workspace)) {
    throw new Refusal(noWorkspace(wanted.workspace, names));
  }
  const wantedOn = ({ workspaces }: Machine) => workspaces.find(({ name }) => name === wanted.workspace);
  const isOwn = ({ owner }: Machine) => owner === who.person;
  // Machines are compared by these merits, in order. Ownership comes early, because otherwise anyone could draw the
  // team's work to their own machine.
  const merits = (each: Machine) =>
    [
      wantedOn(each) !== undefined,
      each.owner === null || isOwn(each),
      each.workspaces.length > 0,
      READINESS.indexOf(each.state),
      isOwn(each),
    ].map(Number);
  const beats = (a: number[], b: number[]) => (a.map((merit, index) => merit - b[index]!).find(Boolean) ?? 0) > 0;
  const machine = machines.reduce((best, each) => (beats(merits(each), merits(best)) ? each : best));
  return { machine, workspace: (wantedOn(machine) ?? machine.workspaces[0])?.name ?? null };
}

/** The forge's repository that the work is about, or undefined if it belongs in a machine's own workspace. */
function resolveRepo(folders: string[], { open, own }: Repos, wanted?: string): string | undefined {
  if (open.length === 0 || (wanted && folders.includes(wanted))) return undefined;
  const named = open.filter((name) => [name, name.split('/')[1]].includes(wanted?.toLowerCase()));
  if (named.length === 1) return named[0];
  const all = [...new Set([...folders, ...open])];
  if (wanted && all.length > 1) throw new Refusal(noWorkspace(wanted, all));
  return open.find((name) => name === own) ?? (folders.length === 0 ? open[0] : undefined);
}

const foldersOn = (machines: Machine[]) => machines.flatMap(({ workspaces }) => workspaces.map(({ name }) => name));

function placeOne(offers: Machine[], who: Requester, wanted: Wanted, repos: Repos): Placement {
  const repo = resolveRepo(foldersOn(offers.filter((each) => serves(each, who))), repos, wanted.workspace);
  if (!repo) return choose(offers, who, wanted);
  const taking = offers.filter((each) => takesRepo(each, repo));
  if (taking.length === 0 || offers.some((each) => each.name === wanted.machine && !taking.includes(each))) {
    throw new Refusal(mayNotClone(wanted.machine, repo));
  }
  return { machine: choose(taking, who, { machine: wanted.machine }).machine, workspace: repo };
}

/** The workspace or repository that a name stands for. Among several, an unknown name is never taken for another. */
function resolveName(folders: string[], { open }: Repos, given: string): string {
  if (folders.includes(given)) return given;
  const spelled = repoName.safeParse(given).data ?? given.toLowerCase();
  const alike = [...new Set(folders)].filter((name) => name.toLowerCase() === spelled);
  const named = alike.length > 0 ? alike : open.filter((name) => [name, name.split('/')[1]].includes(spelled));
  if (named.length !== 1) throw new Refusal(noWorkspace(given, [...new Set([...folders, ...open])]));
  return named[0]!;
}

const lackedBy = (machine: Machine, names: string[]) =>
  names.filter((name) => !(repoIn(name) ? takesRepo(machine, name) : foldersOn([machine]).includes(name)));

/** A machine on demand has no daemon yet that could say what it is able to do. */
const holdsSeveral = (machine: Machine) => machine.state === 'on demand' || isAble(machine, 'workspaces');

function placeSeveral(offers: Machine[], who: Requester, wanted: string | undefined, names: string[]): Placement {
  if (names.length > MAX_WORKSPACES) throw new Refusal(tooManyWorkspaces(MAX_WORKSPACES));
  const candidates = wanted
    ? [choose(offers, who, { machine: wanted }).machine]
    : offers.filter((each) => serves(each, who));
  const fit = candidates.filter((each) => holdsSeveral(each) && lackedBy(each, names).length === 0);
  if (fit.length === 0) {
    const lacks = candidates.map((each) => ({ machine: each.name, lacked: lackedBy(each, names) }));
    throw new Refusal(noneHasAll(names, lacks));
  }
  return { machine: choose(fit, who, {}).machine, workspace: names[0]!, others: names.slice(1) };
}

function placeAny(offers: Machine[], who: Requester, wanted: Wanted, repos: Repos): Placement {
  const { machine, workspace, workspaces = [] } = wanted;
  const given = [...new Set([workspace, ...workspaces].flatMap((name) => name?.trim() || []))];
  const usable = offers.filter((each) => serves(each, who));
  if (given.length <= 1 || usable.length === 0)
    return placeOne(offers, who, { machine, workspace: workspace || given[0] }, repos);
  const names = [...new Set(given.map((name) => resolveName(foldersOn(usable), repos, name)))];
  return names.length === 1
    ? placeOne(offers, who, { machine, workspace: names[0] }, repos)
    : placeSeveral(offers, who, machine, names);
}

export function place(offers: Machine[], who: Requester, wanted: Wanted, repos: Repos = { open: [] }): Placement {
  const placement = placeAny(offers, who, wanted, repos);
  // No workspace means the machine's first, so that is not among a peer's own either.
  const closed = [placement.workspace, ...(placement.others ?? [])].find((name) => !isAmong(repos.only, name));
  if (closed !== undefined) throw new Refusal(noWorkspace(wanted.workspace ?? closed ?? '', repos.only ?? []));
  return placement;
}
