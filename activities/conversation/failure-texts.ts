/**
 * Why the model could not be used, for a person. An error's message names hosts and variables and quotes the provider.
 * Other languages say what kind of fault it is and who can mend it, and then quote that message.
 */
import { messageOf } from '../../domain/errors.js';
import type { Words } from '../../domain/language.js';
import { oneLine } from '../../domain/text.js';
import { KeyRefused, type ModelError, type ModelFault, NO_MODEL, WrongAddress } from '../model/errors.js';

const FAULTS_IN_CHINESE: Record<ModelFault, string> = {
  setup: '模型的设置或账户有问题，需要管理员处理',
  busy: '模型服务繁忙或连接不上',
  stalled: '模型长时间没有响应',
  broken: '模型服务处理这次请求时出错了',
  overflow: '这次请求对模型来说太长了',
  rejected: '模型服务没有接受这次请求',
};

function faultInChinese(error: ModelError): string {
  if (error instanceof KeyRefused) return '模型服务不接受现在的密钥，需要管理员更换';
  if (error instanceof WrongAddress) return '模型服务的地址不对，需要管理员更正';
  return FAULTS_IN_CHINESE[error.fault];
}

export const modelProblem = (error: ModelError, message = error.message): Words => ({
  en: message,
  zh:
    error.message === NO_MODEL
      ? '还没有配置模型。请在控制台里或用 `super-agent init` 选择一个，也可以在 .env 里设置 SUPER_AGENT_MODEL 和 OPENAI_API_KEY 后重启。'
      : `${faultInChinese(error)}。详情：${message}`,
});

export function ownFault(error: unknown): Words {
  const cause = oneLine(messageOf(error), 200);
  return {
    en: `Super-agent ran into a fault of its own (${cause}); the Temporal worker's log has the details.`,
    zh: `Super-agent 自身出了故障（${cause}），详情见 Temporal worker 的日志。`,
  };
}
