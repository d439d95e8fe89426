/** How a request for approval is put to a person. Code writes all of it, so that no model can misdescribe one. */
import { inEach, joinLines, type Language, type Words } from '../language.js';
import { sendToPeer, showMessage } from '../peers/ask-texts.js';
import { fenced, oneLine, visible } from '../text.js';
import { describeAddress } from '../web/approval-texts.js';
import { type Action, type Approval, type Decision, gainsAccess, VERDICT_WORDS } from './approvals.js';
import { asksToMerge, SERVER } from './calls.js';

const VERDICTS_IN_CHINESE: typeof VERDICT_WORDS = {
  once: '已批准一次',
  ticket: '已批准，直到任务结束',
  host: '已批准，今后那台机器上始终允许访问它的主机',
  denied: '已拒绝',
  expired: '未及时答复',
  withdrawn: '已撤回',
};

export const isClosed = (id: string, state: keyof typeof VERDICT_WORDS): Words => ({
  en: `${id} was ${VERDICT_WORDS[state]}, and is closed.`,
  zh: `${id} ${VERDICTS_IN_CHINESE[state]}，已经关闭。`,
});

/** The approval of a registry outlasts the command, even if the verdict was `once`. */
export function describeVerdict(verdict: Decision, { registries, hosts }: Action): Words {
  if (verdict === 'host')
    return {
      en: `approved, and members' tasks on its machine may reach ${hosts.join(', ')} until "super-agent host forget" is run there`,
      zh: `已批准。那台机器上成员的任务今后都可以访问 ${hosts.join('、')}，直到在那里运行 "super-agent host forget"`,
    };
  const lasting = registries && verdict !== 'denied';
  return {
    en: `${VERDICT_WORDS[verdict]}${lasting ? '; the registry stays allowed until "super-agent registry forget" is run on its machine' : ''}`,
    zh: `${VERDICTS_IN_CHINESE[verdict]}${lasting ? '；该软件源会一直保持允许，直到在那台机器上运行 "super-agent registry forget"' : ''}`,
  };
}

export function describeAction(action: Action, language: Language = 'en'): string {
  const say = (en: string, zh: string) => ({ en, zh })[language];
  const { command, read, write, hosts, secrets, sockets, unsandboxed, registries = [] } = action;
  const listed = (verb: string, items: string[]) => items.map((item) => `${verb} ${visible(JSON.stringify(item))}`);
  const rights = [
    ...(unsandboxed
      ? [say("WITHOUT A SANDBOX, with all the rights of the machine's owner", '不使用沙箱，拥有机器主人的全部权限')]
      : []),
    ...listed(say('may read', '可读取'), read),
    ...listed(say('may change', '可修改'), write),
    ...listed(say('may reach', '可访问'), hosts),
    ...listed(say('may use the secret', '可使用密钥'), secrets),
    ...listed(
      say("from now on, every member's task may install from", '今后所有成员的任务都可从此处安装：'),
      registries,
    ),
    ...(sockets ? [say("may use the machine's Unix sockets", '可使用本机的 Unix 套接字')] : []),
  ];
  // Each line of the command is marked, so that none can pass for the text around it.
  const lines = [
    ...visible(command)
      .split('\n')
      .map((line) => `$ ${line}`),
    ...rights.map((right) => `- ${right}`),
  ];
  return fenced(lines);
}

export function describeRestOfTicket(given: Action): string {
  return gainsAccess(given) ? 'that access for all its commands' : 'this same command again';
}

export const onlyOnMachine = (id: string, machine: string): string =>
  `Only ${machine} itself can allow it: run \`super-agent approve ${id}\` there.`;

export const keepHostsLabel = ({ hosts }: Action): Words => ({
  en: `Always allow ${hosts.length > 1 ? 'these hosts' : 'this host'} on this machine`,
  zh: `在这台机器上始终允许${hosts.length > 1 ? '这些' : '此'}主机`,
});

/** `keepers` names those who could, if anyone can. */
export function mayNotKeepHosts({ id, machine }: Approval, keepers: string): Words {
  const why = keepers
    ? {
        en: `Only ${keepers} can allow a host on ${machine} for good.`,
        zh: `只有 ${keepers} 能在 ${machine} 上始终允许某个主机。`,
      }
    : { en: `${id} does not offer to allow a host for good.`, zh: `${id} 不能用来始终允许某个主机。` };
  return {
    en: `${why.en} Nothing was approved; \`approve ${id}\` approves it once.`,
    zh: `${why.zh}还没有批准任何内容；回复 \`approve ${id}\` 可批准一次。`,
  };
}

/** What one reader is told with a request, beside the action itself. */
export interface Circumstances {
  /** The Ticket's title and the Worker's reason are left out for a reader who may not read the Ticket. */
  title?: string;
  why?: string;
  /** The person whose request has led to it, if that is not the reader. */
  asker?: string;
  /** The reader's name, where others read along. */
  addressee?: string;
  /** Set if the reader cannot approve: who has been asked, and all who can. */
  askedInstead?: { name: string; approvers: string };
  /** The reader may allow the request's hosts on its machine for good. */
  mayKeepHosts?: boolean;
  until: Words;
}

const quoted = (text: string, maxChars: number) => JSON.stringify(oneLine(visible(text), maxChars));

function purposeOf({ title, asker }: Circumstances): Words {
  const task = title === undefined ? undefined : quoted(title, 80);
  if (!asker) return task ? { en: ` for ${task}`, zh: `为了 ${task}，` } : { en: '', zh: '' };
  return task
    ? { en: ` for ${asker}'s task ${task}`, zh: `为了 ${asker} 的任务 ${task}，` }
    : { en: ` for ${asker}'s private task`, zh: `为了 ${asker} 的私人任务，` };
}

/** The command of a request to merge. */
const MERGE = /^merge (\S+) into (\S+) at (\S+) \((\w+)\)$/;

function deedOf(approval: Approval): Words {
  const { machine, action } = approval;
  if (asksToMerge(approval))
    return { en: action.command, zh: action.command.replace(MERGE, '把 $1 合并到 $2（提交 $3，方式 $4）') };
  if (machine === SERVER && action.peer) return sendToPeer(action.peer);
  return machine === SERVER
    ? { en: 'open this address', zh: '打开下面的网址' }
    : { en: `run this on ${machine}`, zh: `在 ${machine} 上运行下面的命令` };
}

function questionOf(approval: Approval, circumstances: Circumstances): Words {
  const { addressee, askedInstead } = circumstances;
  const isMerge = asksToMerge(approval);
  const purpose = purposeOf(circumstances);
  const { en: deed, zh } = deedOf(approval);
  const en = `${deed}${isMerge && !circumstances.asker ? '' : purpose.en}`;
  if (askedInstead)
    return {
      en: `I have asked ${askedInstead.name} whether I may ${en}${isMerge ? '.' : ':'}`,
      zh: `${purpose.zh}我已请 ${askedInstead.name} 批准我${zh}${isMerge ? '。' : '：'}`,
    };
  return {
    en: `May I ${en}${addressee ? `, ${addressee}` : ''}?`,
    zh: `${addressee ? `${addressee}，` : ''}${purpose.zh}我可以${zh}吗？`,
  };
}

function howToAnswer({ id, machine, action, where }: Approval, { askedInstead }: Circumstances): Words {
  const refusal = { en: `\`deny ${id}\` refuses.`, zh: `说 \`deny ${id}\` 即拒绝。` };
  if (where === 'machine')
    return {
      en: `${onlyOnMachine(id, machine)} ${refusal.en}`,
      zh: `只能在 ${machine} 上批准：请在那台机器上运行 \`super-agent approve ${id}\`。${refusal.zh}`,
    };
  if (askedInstead)
    return {
      en: `${askedInstead.approvers} can say \`approve ${id}\`, and ${refusal.en}`,
      zh: `${askedInstead.approvers} 可以说 \`approve ${id}\` 批准；${refusal.zh}`,
    };
  const plain = {
    en: `Answer yes or no, or say \`approve ${id}\` or \`deny ${id}\`.`,
    zh: `回复“可以”或“不行”，也可以说 \`approve ${id}\` 或 \`deny ${id}\`。`,
  };
  if (machine === SERVER) return plain;
  return {
    en: `${plain.en} \`approve ${id} always\` allows ${describeRestOfTicket(action)} until the task ends.`,
    zh: `${plain.zh}说 \`approve ${id} always\` 则在任务结束前${gainsAccess(action) ? '它的所有命令都有此权限' : '都允许这同一条命令'}。`,
  };
}

const howToKeepHosts = ({ id, machine, action: { hosts } }: Approval): Words => ({
  en: ` \`approve ${id} host\` always allows ${hosts.length > 1 ? 'these hosts' : 'this host'} on ${machine}, for every member's task there.`,
  zh: `回复 \`approve ${id} host\` 则在 ${machine} 上对所有成员的任务始终允许${hosts.length > 1 ? '这些' : '此'}主机。`,
});

export function askForApproval(approval: Approval, circumstances: Circumstances): Words {
  const { machine, action } = approval;
  const { why, until } = circumstances;
  const how = joinLines(
    [howToAnswer(approval, circumstances), ...(circumstances.mayKeepHosts ? [howToKeepHosts(approval)] : [])],
    '',
  );
  const byPolicy = {
    en: `The policy of ${machine} asks before such a command.`,
    zh: `${machine} 的策略要求先批准此类命令。`,
  };
  const details = [
    inEach((language) => describeAction(action, language)),
    ...(action.unsandboxed || gainsAccess(action) ? [] : [byPolicy]),
    ...(why ? [{ en: `My reason: ${quoted(why, 300)}`, zh: `我的理由：${quoted(why, 300)}` }] : []),
  ];
  const onServer = action.address
    ? [describeAddress(action.address)]
    : action.peer
      ? [showMessage(action.command)]
      : [];
  return joinLines([
    questionOf(approval, circumstances),
    ...(machine === SERVER ? onServer : details),
    { en: `${how.en} It expires on ${until.en}.`, zh: `${how.zh}有效期至 ${until.zh}。` },
  ]);
}

/** What the approver's own models read, where the action is that of someone else's private Ticket. */
export const withheldRequests = (approvals: Approval[]): string =>
  `(Asked for a verdict on ${approvals.map(({ id }) => id).join(', ')}. The details are of someone else's private task, and are withheld from you.)`;

export const needsNoAnswer = (id: string, name: string): Words => ({
  en: `${name} has denied ${id}, so you need not answer it.`,
  zh: `${name} 已拒绝 ${id}，你不用再回复了。`,
});

/** For a place where the command itself may not be shown. */
export const askedElsewhere = (name: string): Words => ({
  en: `I need an approval to go on, and have asked ${name} in private.`,
  zh: `我需要批准才能继续，已私下询问 ${name}。`,
});

export function exactWords([first, ...others]: [Approval, ...Approval[]]): Words {
  const { id, where, machine } = first;
  if (others.length > 0) {
    const choices = [first, ...others].map((each) => `- \`approve ${each.id}\`: ${quoted(each.action.command, 80)}`);
    const which = {
      en: 'That approves nothing, since several requests are open. Say one of these, or the same with `deny`:',
      zh: '有多个请求在等待，所以这句话没有批准任何一个。请说下面的一条，或把 `approve` 换成 `deny`：',
    };
    return joinLines([which, ...choices]);
  }
  const how = where === 'machine' ? `run \`super-agent approve ${id}\` on ${machine}` : `say just \`approve ${id}\``;
  const howInChinese =
    where === 'machine' ? `在 ${machine} 上运行 \`super-agent approve ${id}\`` : `只说 \`approve ${id}\``;
  return {
    en: `That approves nothing. To approve, ${how}. To refuse, say \`deny ${id}\`.`,
    zh: `这句话不算批准。要批准，请${howInChinese}；要拒绝，请说 \`deny ${id}\`。`,
  };
}
