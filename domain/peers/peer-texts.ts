/** What code says to a peer. None of it names a member, or a command that only people can use. */
import type { Words } from '../language.js';

export const MAY_ONLY_ASK: Words = {
  en: 'I may answer your questions, but may not start work for you. An owner here can allow that with `work: true` in the settings of your peer.',
  zh: '我可以回答你的问题，但不能为你开始工作。这里的管理员可以在对应 peer 的设置中写上 `work: true` 来允许。',
};

export const WORK_WITHDRAWN: Words = {
  en: 'I had to give up, because the settings here no longer allow this work for you.',
  zh: '我只好放弃了：这里的设置已不再允许为你做这项工作。',
};

export const NOT_FOR_PEERS: Words = {
  en: 'a peer can only get an answer, and start, add to or stop its own work',
  zh: 'peer 只能获得回答，以及开始、补充或停止它自己的工作',
};

export const WAITS_FOR_APPROVAL: Words = {
  en: 'This waits for the approval of someone on the team, who has been asked. It goes on when they have decided.',
  zh: '这需要团队成员批准，我已发出请求。对方决定后会继续。',
};

export const waitsForBudget = ({ en, zh }: Words): Words => ({
  en: `${en} The work waits until there is more, and nothing is lost.`,
  zh: `${zh}工作会等到有预算时再继续，不会丢失任何内容。`,
});
