/**
 * Decides who may read, see, share, steer, stop, fund and approve what. No other module makes these decisions.
 *
 * Something is private if it has a `chat`: the id of the person or peer in whose own conversation it came about. The
 * store's `find` and `list` functions all take a Reader. For lists, its SQL functions `may_read`, `may_see` and `is_shared_with`
 * apply `mayList`, `maySeeTicket` and `isSharedWith`.
 */
import type { Verdict } from '../calls/approvals.js';
import type { Place } from '../calls/results.js';
import { admits, type Machine } from '../machines/machines.js';
import type { Memory } from '../memory/memories.js';
import { traitsOf } from '../messages/channels.js';
import type { Thread, Trigger } from '../messages/triggers.js';
import { isPeerId, peerNamed, peerWithId } from '../peers/peers.js';
import type { Routine } from '../routines/routines.js';
import type { Project } from '../settings/set-ups.js';
import type { Settings } from '../settings/settings.js';
import type { Space } from '../spaces/spaces.js';
import { NEW_LOOP } from '../tickets/loop.js';
import { pauseOf, withoutMark } from '../tickets/phase.js';
import { isGuestTicket, isPeerTicket, pullsOf, takeoverOf, type Ticket } from '../tickets/tickets.js';
import { type Incident, WATCHDOG } from '../watchdog/incidents.js';
import {
  type Caller,
  type Directory,
  hasAuthority,
  membersAmong,
  ownersOf,
  type Person,
  personWithId,
} from './people.js';
import { EVERYTHING, type Origin, type Reader } from './reader.js';

export type Actor = Pick<Person, 'id' | 'role'>;

/** A peer, its Router and its Workers read what is in that peer's chat, which includes what was published to it. */
const readerOfPeer = (peer: string, threads: string[] = []): Reader => ({
  team: false,
  person: peer,
  threads,
  oversees: [],
});

/** An owner is no exception: a person reads in a space only if settings put them in it. */
export const spacesOfPerson = (spaces: Space[], person: string): Space[] =>
  spaces.filter(({ members }) => members.has(person));

/** A bridge serves every open space, unless its token was made for one. */
export const spacesOfBridge = (spaces: Space[], boundTo: string | null | undefined): Space[] =>
  spaces.filter(({ key, listed }) => listed && key === (boundTo ?? key));

/** The Reader of a person who reads or acts for themselves, perhaps from within a Thread. */
export function readerAs({ id, role }: Actor, thread?: string): Reader {
  if (role === 'peer') return readerOfPeer(id);
  return {
    team: role !== 'guest',
    person: id,
    threads: thread ? [thread] : [],
    oversees: role === 'owner' ? 'everyone' : [],
    readsGuests: true,
  };
}

export const readerOfCaller = (caller: Caller): Reader => ({
  ...readerAs(caller),
  // A bridge's name is no person's id, and must not open the chat of a guest who goes by the same name.
  ...(caller.token === 'bridge' && { person: null }),
  ...(caller.token !== 'person' && { relays: true }),
  ...(hasAuthority(caller.role) && { opensPeers: true }),
});

/** Lets the reader list the messages of a Thread that they have opened by its id. */
export const within = (reader: Reader, { id }: Thread): Reader => ({ ...reader, threads: [...reader.threads, id] });

/** The instance's token follows the work of everyone for whom it relays, so its list of Tickets is complete. */
export const readerOfAllTickets = (reader: Reader): Reader => (reader.relays ? EVERYTHING : reader);

export const authorOf = ({ author, role }: Pick<Trigger, 'author' | 'role'>): Actor => ({
  id: author,
  role: role ?? 'guest',
});

/** The rights with which a bare command, or a decision of the Router, acts on a Trigger. */
export const readerOfAuthor = (trigger: Trigger): Reader => readerAs(authorOf(trigger), trigger.thread);

/**
 * What may go into the answer to these Triggers, which is only what everyone who will read that answer may read. In a
 * team's Thread that is nothing private, not even the asker's own.
 */
export function readerOfAudience(triggers: Trigger[]): Reader {
  const [{ chat = null } = {}] = triggers;
  if (isPeerId(chat)) return readerOfPeer(chat);
  const isOneChat = triggers.every((each) => each.chat === chat && (each.kind === 'report' || each.author === chat));
  const person = isOneChat ? chat : null;
  const requests = triggers.filter(({ kind }) => kind === 'request');
  const isOwners = person !== null && requests.some(({ role }) => role === 'owner');
  return {
    team: true,
    person,
    threads: triggers.filter((each) => triggers.every((other) => other.chat === each.chat)).map(({ thread }) => thread),
    oversees: isOwners ? 'everyone' : requests.map(({ author }) => author),
  };
}

/** What everyone who reads a chat may read. Without a chat, that is the team. */
export const readerOfChat = (chat: string | null): Reader => ({ team: true, person: chat, threads: [], oversees: [] });

/** Whether what a model has written in one context may go to another. Nobody can tell what private words it repeats. */
export const mayFlow = (from: Origin, to: Origin): boolean => from.chat === null || from.chat === to.chat;

/**
 * What a Worker may read. Its transcript is open to whoever may read the Ticket, so only a private Ticket reads its
 * person's private things. A guest's Ticket reads its own Threads and nothing else. A Ticket that was handed over reads
 * nothing else of its receiver's, since the giver wrote its goal and sees its result. Of a chat from which someone steers
 * a team's Ticket, the Worker reads only the messages that it was `given`.
 */
export function readerOfWorker(
  ticket: Ticket,
  subscribed: Pick<Thread, 'id' | 'chat'>[] = [],
  given: string[] = [],
): Reader {
  const { chat, author, mandate } = ticket;
  const threads = subscribed.filter((thread) => mayFlow(thread, ticket)).map(({ id }) => id);
  if (isPeerTicket(ticket)) return readerOfPeer(mandate.author, threads);
  const readsGuests = isGuestTicket(ticket);
  const isPersonal =
    chat === mandate.recipient || (chat === author && mandate.origin === 'requested' && !mandate.handedBy);
  const team = isPersonal || !readsGuests;
  return {
    team,
    person: isPersonal ? chat : null,
    threads,
    given: [mandate.trigger, ...given],
    oversees: [],
    readsGuests,
  };
}

/** Whether something may appear in a list or a search. */
export function mayList({ system, team, person, threads }: Reader, { chat, thread }: Origin): boolean {
  return system === true || threads.includes(thread ?? '') || (chat === null ? team : chat === person);
}

/** A guest's Ticket gets no lists and no memories, but only its own Threads. */
export const mayListAnything = ({ team, person }: Reader): boolean => team || isPeerId(person);

/** Whether something may be opened by its id. */
export const mayRead = (reader: Reader, origin: Origin): boolean =>
  reader.relays === true ||
  mayList(reader, origin) ||
  (reader.given ?? []).includes(origin.id ?? '') ||
  (reader.opensPeers === true && isPeerId(origin.chat));

export const mayReadMemory = (reader: Reader, { privateTo }: Pick<Memory, 'privateTo'>): boolean =>
  mayList(reader, { chat: privateTo });

/** An incident's evidence can quote a Ticket, and is as private as that Ticket. */
export const evidenceFor = (reader: Reader, { privateTo, evidence }: Incident): string[] =>
  mayList(reader, { chat: privateTo }) ? evidence : [];

const isPeersOwn = ({ person }: Reader, ticket: Ticket) => isPeerTicket(ticket) && ticket.chat === person;

/** A guest's Ticket shares a Thread with members' Tickets, but may not read them. */
export const mayReadTicket = (reader: Reader, ticket: Ticket): boolean =>
  mayRead(reader, ticket) &&
  (reader.team || reader.relays === true || isGuestTicket(ticket) || isPeersOwn(reader, ticket));

/**
 * A model may read a Ticket's Jobs only if both work for guests or both for the team. The output of a guest's Ticket is
 * a guest's text, and that of a member's Ticket is not for guests. A peer's Jobs are for that peer's models alone.
 */
export const mayModelReadJobs = (reader: Reader, ticket: Ticket): boolean =>
  isPeerId(reader.person) || isPeerTicket(ticket) ? isPeersOwn(reader, ticket) : isGuestTicket(ticket) === !reader.team;

/** A private Ticket that opens a pull request has made itself known there, and must hear its reviewers. */
const isOnPullThread = ({ threads }: Reader, ticket: Ticket) =>
  pullsOf(ticket).some(({ thread }) => threads.includes(thread));

/** Whether the reader may know that the Ticket exists, whose it is, its state and its cost. Whoever may, can stop it. */
export function maySeeTicket(reader: Reader, ticket: Ticket): boolean {
  const { oversees, team } = reader;
  if (mayReadTicket(reader, ticket) || (team && isPeerTicket(ticket))) return true;
  return team && (oversees === 'everyone' || oversees.includes(ticket.chat ?? '') || isOnPullThread(reader, ticket));
}

/** The Ticket without anything that its person or its Worker wrote, or that tells what it is about. */
export function outlineOfTicket(ticket: Ticket): Ticket {
  // Work that was found in someone's mail has the sender as its author, and who writes to them is private too.
  const author = ticket.chat ?? ticket.author;
  const { policy, handedBy, ...mandate } = ticket.mandate;
  return {
    ...ticket,
    withheld: true,
    author,
    mandate: { ...mandate, author },
    title: 'A private task',
    goal: 'A private task',
    workspace: null,
    place: null,
    branch: null,
    pull: null,
    otherWorkspaces: undefined,
    otherBranches: undefined,
    otherPulls: undefined,
    merged: undefined,
    pushed: [],
    result: null,
    report: null,
    finalResult: null,
    plan: [],
    shared: false,
    sharedByDefault: false,
    givers: [],
    loop: NEW_LOOP,
    phase: withoutMark(ticket.phase),
  };
}

/** Whether the reader sees the Ticket's title, state, diff and result. That gives no right to steer or stop it. */
export const isSharedWith = ({ team, person }: Reader, { shared, givers }: Ticket): boolean =>
  team && (shared || givers.includes(person ?? ''));

/** The outline, with what the Ticket has made. Its questions and answers are part of its person's chat, and stay out. */
function sharedPartOfTicket(ticket: Ticket): Ticket {
  const { title, workspace, branch, pull, finalResult, shared, givers } = ticket;
  const { otherWorkspaces, otherBranches, otherPulls, merged } = ticket;
  const made = {
    workspace,
    branch,
    pull,
    otherWorkspaces,
    otherBranches,
    otherPulls,
    merged,
    finalResult,
    result: finalResult,
  };
  return { ...outlineOfTicket(ticket), ...made, title, goal: title, shared, givers };
}

/** As much of the Ticket as the reader may have: all of it, what is shared of it, its outline, or nothing. */
export function ticketAsSeenBy(reader: Reader, ticket: Ticket): Ticket | undefined {
  if (mayReadTicket(reader, ticket)) return ticket;
  if (isSharedWith(reader, ticket)) return sharedPartOfTicket(ticket);
  return maySeeTicket(reader, ticket) ? outlineOfTicket(ticket) : undefined;
}

export const mayReadDiff = (reader: Reader, ticket: Ticket): boolean =>
  mayReadTicket(reader, ticket) || isSharedWith(reader, ticket);

/** A preview shows what the Ticket has made, as its diff does. */
export const mayOpenPreview = (reader: Reader, ticket: Ticket): boolean => mayReadDiff(reader, ticket);

/**
 * Whether a Ticket with this reader may have the other's commits in its clone. A guest's Ticket gets none and gives none,
 * and a Subscription to the other's Thread opens what was said there, but not its work.
 */
export const mayUseWorkOf = ({ team, person }: Reader, other: Ticket): boolean =>
  (team || isPeerId(person)) &&
  !isGuestTicket(other) &&
  mayReadDiff({ team, person, threads: [], oversees: [] }, other);

/** Only the person whose chat a Ticket is in decides who sees it. Not even an owner does so for them. */
export const mayShare = ({ id, role }: Actor, { chat }: Ticket): boolean => hasAuthority(role) && chat === id;

/** An owner can hand over a team's Ticket too, since its person may be away or have left. */
export function mayHandOver(actor: Actor, ticket: Ticket): boolean {
  if (ticket.chat !== null) return mayShare(actor, ticket);
  return actor.role === 'owner' || (actor.role === 'member' && actor.id === ticket.author);
}

/** What keeps this person from taking the Ticket, if anything does. */
export function obstacleToHandover(ticket: Ticket, to: Actor, machine: Machine | undefined) {
  if (isGuestTicket(ticket)) return 'outsider';
  if (ticket.speculative) return 'speculative';
  if (!hasAuthority(to.role)) return 'notMember';
  if (to.id === (ticket.chat ?? ticket.author)) return 'theirs';
  if (takeoverOf(ticket)) return 'takenOver';
  return mayUseMachine(machine, to) ? undefined : 'machine';
}

/** A repository is the team's if settings list it or a remote of it, or if it is on a machine that every member may use. */
export function isSharedRepository(
  { repos }: Pick<Settings, 'repos'>,
  { owner, people }: Pick<Machine, 'owner' | 'people'>,
  { type, repo, remotes = [] }: Pick<Place, 'type' | 'repo' | 'remotes'>,
): boolean {
  const isListed = repos.some(({ name }) => name === repo || remotes.includes(name));
  return type === 'clone' && (isListed || people === 'everyone' || (owner === null && people === undefined));
}

/** Someone else's private Trigger keeps only the first step of its record, which says how the rules sorted it. */
export function triggerAsSeenBy(reader: Reader, trigger: Trigger): Trigger & { withheld?: true } {
  if (mayRead(reader, trigger)) return trigger;
  const words = {
    text: '',
    images: [],
    files: [],
    ref: null,
    replyTo: null,
    about: null,
    spill: null,
    report: null,
    policy: null,
  };
  return { ...trigger, ...words, outcomes: trigger.outcomes.slice(0, 1), withheld: true };
}

/** Whether the Worker may read, and answer, what this author writes in this Thread. */
export function mayTalkTo(ticket: Ticket, author: Actor, thread?: string): boolean {
  const reader = readerAs(author, thread);
  return ticket.chat === null || mayList(reader, ticket) || isOnPullThread(reader, ticket);
}

/** A guest's Ticket hears only guests, and the person whom it assists. No other Ticket hears a guest. */
export function hears(ticket: Ticket, { id, role }: Actor): boolean {
  if (role === 'peer') return ticket.chat === id;
  return isGuestTicket(ticket) === (role === 'guest') || id === ticket.mandate.recipient;
}

/** Steering a Ticket takes the right to use its machine. Bots and guests need none, because their words are only data. */
export function mayUseMachine(machine: Machine | undefined, { id, role }: Actor): boolean {
  return !machine || !hasAuthority(role) || admits(machine, id);
}

/** Whether this is the chat of someone who is no owner, so that no owner reads or answers what is said there. */
export const isClosedToOwners = (directory: Directory, chat: string | null): chat is string =>
  chat !== null && personWithId(directory, chat).role !== 'owner';

/** Whether this author's request may start a Ticket, or give one more to do. */
export const mayHaveWorkDone = (settings: Settings, author: string): boolean =>
  !isPeerId(author) || (peerWithId(settings, author)?.work ?? false);

/** Whatever the Router can do besides these is closed to peers. */
const ACTIONS_OF_PEERS = ['start', 'attach', 'stop', 'reply', 'ignore'];

export const mayHaveRouterDo = ({ role }: Pick<Trigger, 'role'>, action: string): boolean =>
  role !== 'peer' || ACTIONS_OF_PEERS.includes(action);

export const mayFund = ({ role }: Actor): boolean => role === 'owner';

/** The Watchdog tells the owners of a Ticket that it has paused, so they can resume it even if it is private. */
export function mayResume(actor: Actor, ticket: Ticket, thread?: string): boolean {
  return mayTalkTo(ticket, actor, thread) || (actor.role === 'owner' && pauseOf(ticket.phase)?.by === WATCHDOG);
}

export const mayCancelRoutine = ({ id, role }: Actor, { author }: Pick<Routine, 'author'>): boolean =>
  id === author || role === 'owner';

/** Who may allow a command on a machine: those whom its policy names, else its owner, else the instance's owners. */
export function approversOfMachine({ owner, approvers }: Machine, directory: Directory): string[] {
  const named = approvers ?? (owner === null ? undefined : [owner]);
  if (!named) return ownersOf(directory);
  return [...new Set(named)].filter((id) => hasAuthority(personWithId(directory, id).role));
}

/** Who may allow a merge. Nobody may, in a repository that settings do not list. */
export function approversOfRepo(settings: Settings, name: string | undefined): string[] {
  const repo = settings.repos.find((each) => each.name === name);
  if (!repo) return [];
  return repo.approvers ? membersAmong(settings, repo.approvers) : ownersOf(settings);
}

/** Who may allow a message to a peer. Nobody may, once settings no longer list that peer. */
export function approversOfPeer(settings: Settings, name: string): string[] {
  const peer = peerNamed(settings, name);
  if (!peer) return [];
  return peer.approvers ? membersAmong(settings, peer.approvers) : ownersOf(settings);
}

/** Who may accept a proposed set-up: the project's approvers, and the owners, who can edit settings anyway. */
export function acceptersOfSetUp(settings: Settings, project: Project, machine: Machine | undefined): string[] {
  const approvers =
    'repo' in project ? approversOfRepo(settings, project.repo) : machine && approversOfMachine(machine, settings);
  return [...new Set([...(approvers ?? []), ...ownersOf(settings)])];
}

/** Approvers may give any verdict. Those who asked for the work may also see the request, and deny it. */
export function mayDecide(person: string, verdict: Verdict, approvers: string[], askers: string[]): boolean {
  return approvers.includes(person) || (verdict === 'denied' && askers.includes(person));
}

/** Whether code may quote a Ticket's words in a Thread. Outsiders can read some channels, so nothing is quoted there. */
export function mayQuoteIn(where: Thread, origin: Origin): boolean {
  return origin.thread === where.id || (!traitsOf(where.channel).open && [null, where.chat].includes(origin.chat));
}

/** A private Ticket's Worker has read its person's chat, so the only team's Thread that it answers in is its pull request. */
export const mayAnswerIn = (where: Thread, ticket: Ticket): boolean =>
  ticket.chat === null || where.chat !== null || pullsOf(ticket).some(({ thread }) => thread === where.id);

/** Whether code may say a Ticket's title in a Thread. */
export const mayNameIn = (where: Thread, ticket: Ticket): boolean =>
  mayQuoteIn(where, ticket.shared ? { ...ticket, chat: null } : ticket);
