/** What people are told when a budget is used up, and when it is renewed. */
import type { Words } from '../language.js';
import { type Overrun, usedUp } from './budgets.js';

function workWaits(overrun: Overrun): Words {
  const isDaily = overrun.period === 'day';
  return {
    en: `${usedUp(overrun).en} The work waits${isDaily ? ' until midnight' : ''}, and nothing is lost.`,
    zh: `${usedUp(overrun).zh}工作${isDaily ? '会等到午夜再继续' : '先暂停'}，不会丢失任何内容。`,
  };
}

const MEANWHILE: Words = { en: '`status` and `stop` work meanwhile.', zh: '在此期间，`status` 和 `stop` 照常可用。' };

/** The one question that a person is asked at a limit, where an owner can answer it. */
export function askToContinue(overrun: Overrun, ticket?: string): Words {
  const elsewhere =
    overrun.period === 'day'
      ? { en: '', zh: '' }
      : { en: `, or \`continue ${ticket}\` anywhere,`, zh: `，或在任何地方说 \`continue ${ticket}\`` };
  const { en, zh } = workWaits(overrun);
  return {
    en: `${en} Shall I go on? An owner can say \`continue\` here${elsewhere.en} to allow as much again. ${MEANWHILE.en}`,
    zh: `${zh}要继续吗？管理员在这里回复 \`continue\`（或 \`继续\`）${elsewhere.zh}，即可追加同样多的预算。${MEANWHILE.zh}`,
  };
}

/** What a member is told in their own chat, where no owner can answer. */
export const tellOfAskedOwners = (overrun: Overrun): Words => ({
  en: `${workWaits(overrun).en} I have asked the owners whether to go on. ${MEANWHILE.en}`,
  zh: `${workWaits(overrun).zh}我已询问管理员是否继续。${MEANWHILE.zh}`,
});

/** The question to an owner who cannot read the chat in which the work waits. It holds none of that chat's words. */
export function askOwnerToFund({ period, limit, reserved }: Overrun, person: string, ticket?: string): Words {
  if (reserved) {
    return {
      en: `Today's budget of ${limit.en} is nearly used up, and the rest is kept for those who have not had their share. Private work of ${person}'s waits until midnight. Say \`continue\` to allow as much again.`,
      zh: `今天的预算（${limit.zh}）快用完了，剩下的留给还没用完自己份额的人。${person} 的私人任务要等到午夜才能继续。回复 \`continue\`（或 \`继续\`）即可追加同样多的预算。`,
    };
  }
  if (period === 'day') {
    return {
      en: `Today's budget of ${limit.en} is used up, and private work of ${person}'s waits until midnight. Say \`continue\` to allow as much again.`,
      zh: `今天的预算（${limit.zh}）已用完，${person} 的私人任务要等到午夜才能继续。回复 \`continue\`（或 \`继续\`）即可追加同样多的预算。`,
    };
  }
  return {
    en: `${person}'s private task ${ticket} has used up its budget of ${limit.en}, and waits. Say \`continue ${ticket}\` to allow as much again, or \`stop ${ticket}\`.`,
    zh: `${person} 的私人任务 ${ticket} 已用完预算（${limit.zh}），正在等待。回复 \`continue ${ticket}\` 可追加同样多的预算，回复 \`stop ${ticket}\` 则停止它。`,
  };
}

export const CONTINUE_LABEL: Words = { en: 'Continue', zh: '继续' };

/** The answer to a person who writes again after they have been asked about the budget. */
export const WAITS_FOR_BUDGET: Words = {
  en: 'Saved. It waits for the budget, until an owner says `continue`.',
  zh: '已记下。预算已用完，等管理员回复 `continue` 后再处理。',
};

export const allowedMore = (owner: string): Words => ({
  en: `${owner} has allowed more, so I am going on.`,
  zh: `${owner} 追加了预算，我接着做。`,
});

export const onlyOwnersFund = (command: string): Words => ({
  en: `Only an owner can extend a budget. Ask one to say \`${command}\`.`,
  zh: `只有管理员能追加预算。请找一位管理员回复 \`${command}\`。`,
});

export const goingOn = (day: boolean, tickets: string[]): Words => ({
  en: `Going on, with a fresh budget for ${[...(day ? ['today'] : []), ...tickets].join(', ')}.`,
  zh: `继续进行。已追加预算：${[...(day ? ['今天'] : []), ...tickets].join('、')}。`,
});
