/** The answers to a bare "continue", apart from those that are about a budget. */
import { joinLines, type Text, type Words } from '../language.js';
import { isIdle } from './phase.js';
import type { Ticket } from './tickets.js';

export const resumed = (tickets: string[]): Words => ({
  en: `Resumed ${tickets.join(', ')}.`,
  zh: `已恢复 ${tickets.join('、')}。`,
});

/** Names a Ticket whose title is not for the reader. */
export const taskOf = (name: string): Words => ({ en: `${name}'s task`, zh: `${name} 的任务` });

export const askWhichToContinue = (choices: { id: string; name: Text }[]): Words =>
  joinLines([
    { en: 'Which one? Say one of these, or `continue all`.', zh: '继续哪一个？请回复其中一条，或 `continue all`。' },
    ...choices.map(({ id, name }) => joinLines([`- \`continue ${id}\``, { en: ': ', zh: '：' }, name], '')),
  ]);

export const NO_SUCH_TICKET: Words = { en: 'There is no such Ticket.', zh: '没有这个任务。' };

/**
 * Why "continue" does nothing for a Ticket that it has neither resumed nor funded. Returns undefined if the Worker has
 * reported and waits for people, since the word may then be just the answer that it needs.
 */
export function nothingToContinue({ id, phase, machine }: Ticket): Words | undefined {
  if (isIdle(phase)) return undefined;
  if (phase.status === 'working') return { en: `${id} is at work already.`, zh: `${id} 已经在进行中了。` };
  if (phase.status === 'queued')
    return { en: `${id} goes on as soon as a Worker is free.`, zh: `${id} 在排队，一有空闲的 Worker 就会继续。` };
  if (phase.status === 'stopped') {
    return {
      en: `${id} was stopped, and stays so. Ask for the work again to start afresh.`,
      zh: `${id} 已经停止，不会再继续。如果还需要，请重新提出。`,
    };
  }
  switch (phase.for) {
    case 'machine':
      return {
        en: `${id} waits for the machine ${machine}, and goes on by itself when that is back.`,
        zh: `${id} 在等机器 ${machine}，机器恢复后会自动继续。`,
      };
    case 'approval':
      return {
        en: `${id} waits for approval, which \`continue\` does not give. \`status ${id}\` shows the request.`,
        zh: `${id} 在等待批准，\`continue\` 不算批准。回复 \`status ${id}\` 可以查看请求。`,
      };
    case 'peer':
      return {
        en: `${id} waits for another agent, and goes on by itself when that answers.`,
        zh: `${id} 在等另一个智能体，对方答复后会自动继续。`,
      };
    case 'budget':
      return {
        en: `${id} has waited for the day's budget, and goes on by itself.`,
        zh: `${id} 之前在等当天的预算，会自动继续。`,
      };
    case 'resume':
      return { en: `${id} is paused, and you may not resume it.`, zh: `${id} 已暂停，你没有权限恢复它。` };
  }
}
