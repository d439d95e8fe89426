/** What people are told of an ask. */
import type { Words } from '../language.js';
import { sizeInWords, type StoredFile } from '../messages/files.js';
import { fenced, visible } from '../text.js';

/** All that would cross the boundary. The files come first, so that the text cannot pass for a part of their list. */
export function describeMessage(peer: string, text: string, files: StoredFile[]): string {
  const listed = files.map(({ name, size }) => `${JSON.stringify(name)} (${sizeInWords(size)})`);
  return `send to ${peer}${listed.length > 0 ? `, with ${listed.join(', ')}` : ''}:\n${text}`;
}

export const sendToPeer = (peer: string): Words => ({
  en: `send this to the agent ${peer}`,
  zh: `把下面的内容发给智能体 ${peer}`,
});

export function showMessage(described: string): Words {
  const block = fenced(visible(described).split('\n'));
  return {
    en: `${block}\nThat agent gets nothing else of this task.`,
    zh: `${block}\n除此之外，该智能体不会得到这项任务的任何内容。`,
  };
}

export const peerIsAway = (peer: string): Words => ({
  en: `I cannot reach the agent ${peer}. I keep trying, and the work goes on by itself when it answers.`,
  zh: `我联系不上智能体 ${peer}。我会继续尝试，它恢复后工作会自动继续。`,
});
