/** How a change of settings that the Watchdog has drafted is offered, and what an owner is told of it afterwards. */
import { joinLines, type Words } from '../language.js';
import { fenced, oneLine } from '../text.js';

export function offerChange(id: string, diff: string[]): Words {
  const offer = {
    en: `${id} would change the settings like this. Say \`apply\` to make it so.`,
    zh: `${id} 会对设置做如下修改。回复 \`apply\`（或 \`应用\`）即可生效。`,
  };
  return joinLines([offer, fenced(diff, 'diff')], '\n\n');
}

export const APPLY_LABEL: Words = { en: 'Apply', zh: '应用' };

export const ONLY_OWNERS_CHANGE: Words = { en: 'Only an owner can change settings.', zh: '只有管理员能修改设置。' };

export const RELAYED_CHANGES_NOTHING: Words = {
  en: 'A message that was sent on your behalf changes nothing. Say it with your own token.',
  zh: '别人代你发的消息不能修改设置。请用你自己的令牌再说一次。',
};

export const noSuchChange = (id: string): Words => ({
  en: `There is no change ${oneLine(id, 40)}.`,
  zh: `没有 ${oneLine(id, 40)} 这项修改。`,
});

export const noChangeHere = (undoes: boolean): Words => ({
  en: `There is no change to ${undoes ? 'undo' : 'apply'} here.`,
  zh: `这里没有可以${undoes ? '撤销' : '应用'}的修改。`,
});

export const nothingToDo = (id: string, applied: boolean): Words => ({
  en: `${id} is ${applied ? 'applied already' : 'not applied'}.`,
  zh: `${id} ${applied ? '已经应用过了' : '还没有应用'}。`,
});

export const changedSince = (id: string): Words => ({
  en: `Settings have changed since ${id}, so I have left them as they are. Ask the Watchdog again for what you want.`,
  zh: `设置在 ${id} 之后又改过，所以我没有动它。请再向 Watchdog 说一次你想要的修改。`,
});

export const cannotChangeHere = (id: string): Words => ({
  en: `${id} cannot be made for this space alone: the space is closed, or shares those lines with another through a YAML anchor. Edit the settings themselves.`,
  zh: `${id} 无法只对这个空间生效：空间已关闭，或者它通过 YAML 锚点与别的空间共用这几行。请直接编辑设置。`,
});

export const changeUndone = (id: string, version: number): Words => ({
  en: `${id} is undone, as version ${version} of settings.`,
  zh: `${id} 已撤销，设置现在是第 ${version} 版。`,
});

/** `file` is the file from which the settings were last read, if they have one. */
export function withFileCaveat(said: Words, file?: string | null): Words {
  if (!file) return said;
  return {
    en: `${said.en} Make the same change in ${file}, or saving that file will replace it.`,
    zh: `${said.zh}请在 ${file} 里做同样的修改，否则保存那个文件时会把它覆盖。`,
  };
}

export const changeApplied = (id: string, version: number, file?: string | null): Words =>
  withFileCaveat(
    {
      en: `${id} is applied, as version ${version} of settings. Say \`undo\` to take it back.`,
      zh: `${id} 已应用，设置现在是第 ${version} 版。回复 \`undo\`（或 \`撤销\`）可以改回去。`,
    },
    file,
  );
