/** Decides which space an event of a shared channel goes to. It stores ids only. */
import pTimeout from 'p-timeout';
import { messageOf } from '../../domain/errors.js';
import { parseBareCommand } from '../../domain/messages/bare-commands.js';
import { readAnswer } from '../../domain/messages/plain-answers.js';
import { spacesOfPerson } from '../../domain/people/access.js';
import type { Address, Conversation, DirectAddress, SharedChat } from '../../domain/spaces/addresses.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { parseSpaceCommand, presentAmong } from '../../domain/spaces/present.js';
import { ownerOf } from '../../domain/spaces/sources.js';
import { type Space, SpaceStuck } from '../../domain/spaces/spaces.js';
import { log } from '../../runtime/log.js';
import type { Spaces, Store } from '../../store/database.js';

type Directory = Awaited<ReturnType<Store['settings']['directory']>>;

/** Chats repeat an event that has not been acknowledged within three seconds. */
const PATIENCE_MS = 2000;
const MAX_CITED = 5;
const ID = /\b[a-z]{3,4}_[a-z\d]{12}\b/g;
/** Without an id, these answer whatever was said last. */
const ANSWERING = ['yes', 'continue', 'send', 'discard', 'apply', 'undo'];

/** A space that is locked or broken is not waited for. */
export const unlessStuck = <T>(space: string, work: Promise<T>): Promise<T> =>
  pTimeout(work, { milliseconds: PATIENCE_MS }).catch((error: unknown) => {
    log.warn({ space, problem: messageOf(error) }, 'A space does not answer');
    throw new SpaceStuck();
  });

/** The space with the latest or the first positive answer. One that fails matters only if no other has an answer. */
async function bestOf(
  spaces: Spaces,
  among: Space[],
  ask: (read: Store) => Promise<Date | boolean | undefined>,
): Promise<string | undefined> {
  const answers = await Promise.allSettled(among.map(({ key }) => unlessStuck(key, ask(spaces.get(key).read))));
  const ranks = answers.map((answer) => (answer.status === 'fulfilled' ? Number(answer.value ?? 0) : 0));
  if (ranks.some(Boolean)) return among[ranks.indexOf(Math.max(...ranks))]!.key;
  const failure = answers.find((answer) => answer.status === 'rejected');
  if (failure) throw failure.reason;
  return undefined;
}

function senderOf({ whole, spaces }: Directory, { channel, user }: { channel: SharedChat; user: string }) {
  const person = whole.people.find((each) => each[channel] === user)?.id;
  return { person, own: person ? spacesOfPerson(spaces, person) : [] };
}

/** The space among these that holds what the message is about: an id, a post that it picks, or its thread. */
async function holderOf(spaces: Spaces, among: Space[], { channel, thread, cited, text }: DirectAddress) {
  const holding = (post: string) => (read: Store) => read.placing.holdsPost(channel, post);
  const ids = [...new Set(text.toLowerCase().match(ID))].slice(0, MAX_CITED);
  for (const ask of [
    ...ids.map((id) => (read: Store) => read.spaces.holds(id)),
    ...cited.slice(0, MAX_CITED).map(holding),
  ]) {
    const holder = await bestOf(spaces, among, ask);
    if (holder !== undefined) return holder;
  }
  if (!thread) return undefined;
  // The first message may be placed, and not yet taken in.
  const placed = await spaces.first.read.placing.spaceOfPost(channel, thread.root);
  const opener = among.find(({ key }) => key === placed)?.key;
  // Two spaces may have spoken in one thread, and a reply is for the one that did so last.
  const latest = await bestOf(spaces, among, (read) => read.placing.lastSaidIn(channel, thread.key)).catch(
    (error: unknown) => {
      if (opener === undefined) throw error;
    },
  );
  return latest ?? opener ?? bestOf(spaces, among, holding(thread.root));
}

/** All spaces write into one conversation, so a lone "yes" in the present space could approve what was not meant. */
function spaceAnswered(
  spaces: Spaces,
  own: Space[],
  person: string,
  name: string,
  { channel, text, thread }: DirectAddress,
) {
  const verb = parseBareCommand(text, name)?.verb ?? '';
  const asking = verb === 'approve' || verb === 'deny';
  const isAnswer =
    asking || ANSWERING.includes(verb) || ['yes', 'no'].includes(readAnswer(text, [name], { isMerge: true }) ?? '');
  return isAnswer && !thread
    ? bestOf(spaces, own, (read) => read.placing.lastSaidTo(channel, person, { asking }))
    : undefined;
}

async function spaceOfDirect(spaces: Spaces, directory: Directory, address: DirectAddress): Promise<string> {
  const { person, own } = senderOf(directory, address);
  if (!person) return FIRST_SPACE;
  // Someone whose only space has been closed may still answer it, and that is not for the first space to read.
  if (own.length === 0)
    return (
      (await holderOf(
        spaces,
        directory.spaces.filter(({ listed }) => !listed),
        address,
      )) ?? FIRST_SPACE
    );
  if (own.length === 1) return own[0]!.key;
  return (
    (await holderOf(spaces, own, address)) ??
    (await spaceAnswered(spaces, own, person, directory.whole.name, address)) ??
    presentAmong(own, await spaces.first.read.placing.chosenBy(person, address.sentAt))!.key
  );
}

/** The person's next message may come before the command has been taken in, so the change is made here already. */
async function switchIfAsked(
  spaces: Spaces,
  directory: Directory,
  address: DirectAddress,
): Promise<string | undefined> {
  const { person, own } = senderOf(directory, address);
  const command = parseSpaceCommand(address.text, [directory.whole.name], own);
  if (!person || address.isEdit || command?.verb !== 'switch') return undefined;
  await spaces.first.read.placing.choose(person, command.to.key, address.sentAt ?? Date.now());
  return command.to.key;
}

/** A post stays with the space that it was first given to, whatever has changed since. */
async function placeOnce(
  spaces: Spaces,
  channel: string,
  post: string,
  choose: () => Promise<string>,
): Promise<string> {
  const { placing } = spaces.first.read;
  const known = await placing.spaceOfPost(channel, post);
  if (known !== undefined) return known;
  // What came while there was only one space has no placement.
  return (await placing.holdsPost(channel, post)) ? FIRST_SPACE : placing.place(channel, post, await choose());
}

/** Returns the space's key, or undefined if the event is nobody's, as when its space has been deleted. */
export async function chooseSpace(spaces: Spaces, address: Address): Promise<string | undefined> {
  const directory = await spaces.first.read.settings.directory();
  if (directory.stored.length === 1) return FIRST_SPACE;
  const { channel } = address;
  if ('echoOf' in address)
    return bestOf(spaces, directory.spaces, (read) => read.placing.holdsPost(channel, address.echoOf));

  const switched = 'user' in address ? await switchIfAsked(spaces, directory, address) : undefined;
  const choose = async () =>
    'user' in address ? (switched ?? spaceOfDirect(spaces, directory, address)) : ownerOf(directory, address);
  const chosen = await (address.post === undefined ? choose() : placeOnce(spaces, channel, address.post, choose));
  return directory.spaces.find(({ key }) => key === chosen)?.key;
}

/** Whether the space is the one to take in a post that it has come upon, which it is unless another has had it. */
export async function isFirstToHear(spaces: Spaces, space: string, channel: string, post: string): Promise<boolean> {
  const { stored } = await spaces.first.read.settings.directory();
  return stored.length === 1 || (await placeOnce(spaces, channel, post, () => Promise.resolve(space))) === space;
}

/** The keys of the spaces for which something may be said in the conversation. */
export async function spacesHearing(spaces: Spaces, conversation: Conversation): Promise<string[]> {
  const directory = await spaces.first.read.settings.directory();
  if ('room' in conversation) {
    const owner = ownerOf(directory, conversation);
    return directory.spaces.flatMap(({ key }) => (key === owner ? key : []));
  }
  const { own } = senderOf(directory, conversation);
  return own.length > 0 ? own.map(({ key }) => key) : [FIRST_SPACE];
}
