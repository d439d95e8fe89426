/** How a Worker's proposal of a set-up is put to a person, what they are told afterwards, and how they hear of one that fails. */
import { joinLines, type Words } from '../language.js';
import { fenced, visible } from '../text.js';
import { nameOfProject, type Project } from './set-ups.js';

const block = (command: string) => fenced(visible(command).split('\n'), 'sh');

export function offerSetUp(id: string, project: Project, command: string, replaced?: string): Words {
  const name = nameOfProject(project);
  return joinLines(
    [
      {
        en: `Later tasks in ${name} would start faster if I ran this before each, and reused what it builds:`,
        zh: `如果在 ${name} 的每个任务开始前运行下面的命令，并复用它的结果，以后的任务会启动得更快：`,
      },
      block(command),
      ...(replaced ? [{ en: 'It would replace:', zh: '它会取代：' }, block(replaced)] : []),
      {
        en: `Say \`apply ${id}\` to accept. Otherwise there is nothing to do.`,
        zh: `回复 \`apply ${id}\` 即可采用；不采用则无需理会。`,
      },
    ],
    '\n\n',
  );
}

/** What the reader's own models get of a proposal that comes of someone else's private Ticket. */
export const withheldSetUp = (id: string, project: Project): string =>
  `(Proposed ${id}, a set-up for ${nameOfProject(project)}. Its command is of someone else's private task, and is withheld from you.)`;

export const setUpAccepted = (id: string, project: Project): Words => ({
  en: `New tasks in ${nameOfProject(project)} start with that set-up. Say \`undo ${id}\` to take it back.`,
  zh: `${nameOfProject(project)} 的新任务会先运行这条命令。回复 \`undo ${id}\` 可以改回去。`,
});

export const mayNotAccept = (project: Project, names: string): Words => ({
  en: `Only ${names} can change how ${nameOfProject(project)} is set up.`,
  zh: `只有 ${names} 能修改 ${nameOfProject(project)} 的准备命令。`,
});

export const setUpChangedSince = (id: string, project: Project): Words => ({
  en: `The settings for ${nameOfProject(project)} have changed since ${id}, so I have left them as they are.`,
  zh: `${nameOfProject(project)} 的设置在 ${id} 之后又改过，所以我没有动它。`,
});

/** It leaves out the command and its output, because a result may be posted where anyone can read it. */
export const setUpFailed = (job: string, workspace?: string | null): Words => ({
  en: `The \`prepare\` command${workspace ? ` of ${workspace}` : ''} in the settings failed: see \`super-agent logs ${job}\`.`,
  zh: `设置中${workspace ? ` ${workspace} ` : ''}的 \`prepare\` 命令运行失败，详见 \`super-agent logs ${job}\`。`,
});
