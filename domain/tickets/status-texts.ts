/** How code tells people where a Ticket stands. */
import { inEach, type Words } from '../language.js';
import type { TicketStatus, Wait } from './phase.js';
import { openPullsOf, reasonForWaiting, type Ticket } from './tickets.js';

const STATUSES_IN_CHINESE: Record<TicketStatus, string> = {
  queued: '排队中',
  working: '进行中',
  waiting: '等待',
  done: '已完成',
  failed: '已失败',
  stopped: '已停止',
  dropped: '已放弃',
};

export const statusWords = (status: TicketStatus): Words => ({ en: status, zh: STATUSES_IN_CHINESE[status] });

function awaited(reason: Wait, ticket: Ticket): Words {
  const { id, machine } = ticket;
  const urls = openPullsOf(ticket).map(({ url }) => url);
  switch (reason) {
    case 'budget':
      return { en: 'the budget', zh: '预算' };
    case 'answer':
      return { en: 'an answer', zh: '回答' };
    case 'approval':
      return { en: 'approval', zh: '批准' };
    case 'peer':
      return { en: 'another agent', zh: '另一个智能体' };
    case 'resume':
      return { en: `\`continue ${id}\``, zh: `有人说 \`continue ${id}\`` };
    case 'review':
      return urls.length > 0
        ? { en: `a review of ${urls.join(' and ')}`, zh: `评审 ${urls.join(' 和 ')}` }
        : { en: 'a review', zh: '评审' };
    case 'machine':
      return { en: String(machine), zh: `机器 ${machine}` };
  }
}

/** Such as "waiting for an answer". */
export function describeStatus(ticket: Ticket): Words {
  const reason = reasonForWaiting(ticket);
  const status = statusWords(ticket.status);
  if (!reason) return status;
  const what = awaited(reason, ticket);
  return inEach((language) => `${status[language]}${language === 'en' ? ' for ' : ''}${what[language]}`);
}
