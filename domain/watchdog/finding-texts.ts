/** How each finding is put to the owners. */
import type { Words } from '../language.js';
import { count } from '../text.js';
import { REPEATS } from './steps.js';

const figure = (amount: number) => amount.toLocaleString('en-US');

export const noTemporalWorker = (queue: string): Words => ({
  en: `No Temporal worker takes tasks from the queue ${queue}, so the Router and the Tickets stand still.`,
  zh: `没有 Temporal worker 在处理队列 ${queue}，Router 和所有任务都停住了。`,
});

export const checkFails = (kinds: string[]): Words => ({
  en: `The Watchdog's own check for ${kinds.join(' and ')} fails.`,
  zh: `Watchdog 自己对 ${kinds.join('、')} 的检查出错了。`,
});

/** `spaces` is empty on an instance that names none. */
export function patrolsStopped(spaces: string[]): Words {
  const [en, zh] = spaces.length > 0 ? [` in ${spaces.join(', ')}`, `在 ${spaces.join('、')} 里`] : ['', ''];
  return {
    en: `The Watchdog's patrols have stopped${en}, so nothing is being checked or repaired.`,
    zh: `Watchdog ${zh}的巡检停了，现在没有任何检查和修复。`,
  };
}

export function storeDown(store: 'database' | 'temporal', since: string, isDiskFull: boolean): Words {
  const remedy = isDiskFull
    ? {
        en: ' The disk is full: free some space on it, and work goes on by itself.',
        zh: '磁盘已满，腾出一些空间后工作会自动继续。',
      }
    : { en: '', zh: '' };
  return {
    en: `${store === 'database' ? 'The database' : 'Temporal'} has not been working since ${since}.${remedy.en}`,
    zh: `${store === 'database' ? '数据库' : 'Temporal '}从 ${since} 起无法使用。${remedy.zh}`,
  };
}

export const unreadByWorker = (trigger: string, ticket: string): Words => ({
  en: `${trigger} has not reached the Worker of ${ticket}.`,
  zh: `${trigger} 还没有送达 ${ticket} 的 Worker。`,
});

export const unreadByWorkflow = (trigger: string, workflow: string): Words => ({
  en: `${trigger} has not been read by the workflow ${workflow}.`,
  zh: `工作流 ${workflow} 还没有读取 ${trigger}。`,
});

export const notTakenIn = (source: string): Words => ({
  en: `What has arrived from ${source} is not being taken in.`,
  zh: `来自 ${source} 的消息没有得到处理。`,
});

export const ticketStalled = (ticket: string): Words => ({
  en: `${ticket} has something to do, but its workflow is not doing it.`,
  zh: `${ticket} 有事要做，但它的工作流没有在做。`,
});

export const notGoingOut = (channel: string, threads: number): Words => ({
  en: `Messages in ${count(threads, 'Thread')} on ${channel} are not going out.`,
  zh: `${channel} 上有 ${figure(threads)} 个话题的消息发不出去。`,
});

export const API_DOWN: Words = {
  en: 'The API is not answering, so no message, webhook or machine gets through.',
  zh: 'API 没有响应，消息、webhook 和机器都连不进来。',
};

export const channelProblem = (channel: string, problem: string): Words => ({
  en: `The channel ${channel} has a problem. ${problem}`,
  zh: `渠道 ${channel} 出了问题（${problem}）。`,
});

export const machineOffline = (machine: string, since: string, waiting: number): Words => ({
  en: `The machine ${machine} has been offline since ${since}, with ${count(waiting, 'Ticket')} waiting for it.`,
  zh: `机器 ${machine} 从 ${since} 起离线，有 ${figure(waiting)} 个任务在等它。`,
});

export const callsFailing = (model: string, since: string, problem?: string): Words => ({
  en: `Calls to ${model} have been failing since ${since}.${problem ? ` ${problem}` : ''}`,
  zh: `从 ${since} 起，对 ${model} 的调用一直失败${problem ? `（${problem}）` : ''}。`,
});

export function unusualSpending(tokens: number, usual: number, top: { spender: string; tokens: number }[]): Words {
  const spenders = top.map((each) => `${each.spender} (${figure(each.tokens)})`);
  return {
    en: `The last hour took ${count(tokens, 'token')}, and the busiest of the week before ${figure(usual)}. Most went to ${spenders.join(', ')}.`,
    zh: `过去一小时用了 ${figure(tokens)} token，而此前一周最忙的一小时只用了 ${figure(usual)}。用得最多的是 ${spenders.join('、')}。`,
  };
}

export const noVerdicts = (times: number): Words => ({
  en: `The Watchdog's model has given no usable verdict ${times} times in a row, so no drift is being found.`,
  zh: `Watchdog 的模型连续 ${times} 次没有给出可用的判断，因此发现不了跑偏的任务。`,
});

export const workerOf = (ticket: string, parent: string | null): Words =>
  parent
    ? { en: `The subagent ${ticket} of ${parent}`, zh: `${parent} 的子代理 ${ticket}` }
    : { en: `The Worker of ${ticket}`, zh: `${ticket} 的 Worker` };

export const repeatsItself = (worker: Words): Words => ({
  en: `${worker.en} has made the same calls with the same results ${REPEATS} times in a row.`,
  zh: `${worker.zh} 连续 ${REPEATS} 次做了同样的调用，结果也都一样。`,
});

export const judgedOffTrack = (worker: Words, verdict: 'looping' | 'drifting'): Words => ({
  en: `${worker.en} was judged to be ${verdict === 'looping' ? 'going round in circles' : 'drifting from its Mandate'}.`,
  zh: `${worker.zh} 被判定为${verdict === 'looping' ? '在原地打转' : '偏离了交给它的事'}。`,
});

export const taskFails = (workflow: string): Words => ({
  en: `The workflow ${workflow} cannot go on, because its task keeps failing.`,
  zh: `工作流 ${workflow} 无法继续，因为它的 task 一直失败。`,
});

export const activityFails = (activity: string, workflow: string): Words => ({
  en: `The activity ${activity} of the workflow ${workflow} fails again and again.`,
  zh: `工作流 ${workflow} 的 activity ${activity} 反复失败。`,
});

export const daemonTakesNoCalls = (machine: string, queue: string): Words => ({
  en: `The daemon of ${machine} is online, but takes no calls from the task queue ${queue}.`,
  zh: `${machine} 的守护进程在线，却没有从队列 ${queue} 领取调用。`,
});

export const ROUTER_GONE: Words = { en: "The Router's workflow is gone.", zh: 'Router 的工作流不见了。' };

export const workflowGone = (workflow: string): Words => ({
  en: `The workflow ${workflow} is gone.`,
  zh: `工作流 ${workflow} 不见了。`,
});

export const scheduleGone = (routine: string): Words => ({
  en: `The Schedule of the routine ${routine} is gone.`,
  zh: `例行任务 ${routine} 的 Schedule 不见了。`,
});
