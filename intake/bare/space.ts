/** "space" and "space legal". */
import { joinLines, type Words } from '../../domain/language.js';
import type { CommandContext } from '../../domain/messages/bare-commands.js';
import { traitsOf } from '../../domain/messages/channels.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { spacesOfPerson } from '../../domain/people/access.js';
import { isSharedChat } from '../../domain/spaces/addresses.js';
import { parseSpaceCommand, presentAmong, type SpaceCommand } from '../../domain/spaces/present.js';
import type { Space } from '../../domain/spaces/spaces.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'settings' | 'placing' | 'spaces' | 'outbox'>;

const HOW_IN_CHAT: Words = {
  en: 'To change, say `space` and the name.',
  zh: '要切换，请说 `空间` 加上名称。',
};

const HOW_OVER_API: Words = {
  en: 'Each has a chat of its own: choose it in the dashboard, or name it with `--space` or the field `space`.',
  zh: '每个空间各有自己的对话：请在控制台中选择，或用 `--space` 或 `space` 字段指定。',
};

const belongsTo = ({ name }: Space): Words => ({
  en: `This conversation is in the space ${name}.`,
  zh: `这个对话属于空间 ${name}。`,
});

function choices(own: Space[], command: SpaceCommand, how: Words): Words[] {
  const names = own.map(({ name }) => name);
  const wrong = command.verb === 'unknown' && {
    en: `You are in no space called "${command.name}".`,
    zh: `你不在名为“${command.name}”的空间中。`,
  };
  const yours = { en: `Yours are ${names.join(', ')}.`, zh: `你的空间有：${names.join('、')}。` };
  return [...(wrong ? [wrong] : []), ...(own.length > 1 ? [yours, how] : [])];
}

async function answerDirect(
  tx: Tx,
  { author, at }: Trigger,
  command: SpaceCommand,
  own: Space[],
  sentAt?: number,
): Promise<Words[]> {
  if (command.verb === 'switch') {
    const { key, name } = command.to;
    // The choice was made as the message arrived, unless it is an edit.
    await tx.placing.choose(author, key, sentAt ?? at.getTime());
    return [{ en: `Your direct messages now go to the space ${name}.`, zh: `你的私信现在会进入空间 ${name}。` }];
  }
  const { name } = presentAmong(own, await tx.placing.chosenBy(author))!;
  return [
    { en: `Your direct messages go to the space ${name}.`, zh: `你的私信目前进入空间 ${name}。` },
    ...choices(own, command, HOW_IN_CHAT),
  ];
}

/** Returns undefined if the message is no such command. Only a person's own chat names their other spaces. */
export async function obeySpace(
  tx: Tx,
  trigger: Trigger,
  { text, names }: { text: string; names: string[] },
  { relayed, sentAt }: CommandContext,
): Promise<Outcome | undefined> {
  const { channel, chat, author } = trigger;
  if (!traitsOf(channel).chat) return undefined;
  const own = spacesOfPerson((await tx.settings.directory()).spaces, author);
  const here = own.find(({ key }) => key === tx.spaces.own);
  const command = parseSpaceCommand(text, names, own);
  if (!here || !command) return undefined;

  async function answer(asked: SpaceCommand, space: Space): Promise<Words[]> {
    const isOwnChat = chat === author && !relayed;
    if (!isSharedChat(channel)) return [belongsTo(space), ...(isOwnChat ? choices(own, asked, HOW_OVER_API) : [])];
    if (isOwnChat) return answerDirect(tx, trigger, asked, own, sentAt);
    const direct = {
      en: 'For your own space, say `space` in a direct message.',
      zh: '要查看或切换你自己的空间，请私信我说 `空间`。',
    };
    return [belongsTo(space), direct];
  }
  const lines = await answer(command, here);
  await tx.outbox.say(trigger, { en: joinLines(lines, ' ').en, zh: joinLines(lines, '').zh });
  return { kind: 'answered', byCode: true };
}
