import type { Policy } from './policy/file.js';

/** Each ability, with whether the policy allows it. The server makes no call that needs one which is missing. */
const ABILITIES: Record<string, (policy: Policy) => boolean> = {
  workbench: () => true,
  previews: ({ previews }) => previews,
  receipts: () => true,
  workspaces: () => true,
  moving: () => true,
  files: () => true,
  browser: ({ browser }) => browser !== false,
  web: ({ web }) => web,
  'web-approvals': ({ approvals }) => approvals !== 'never',
  watch: () => true,
  peers: () => true,
};

export const abilitiesUnder = (policy: Policy): string[] =>
  Object.entries(ABILITIES).flatMap(([name, isAllowed]) => (isAllowed(policy) ? name : []));
