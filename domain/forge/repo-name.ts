import { z } from 'zod';

const REPO = /^(?!\.+\/)[\w.-]{1,100}\/(?!\.+$)[\w.-]{1,100}$/;

/** Forges ignore the case of a name, and people paste the address. */
export const repoName = z
  .string()
  .trim()
  .toLowerCase()
  .transform((given) => given.replace(/^(https?:\/\/[^/]+\/|git@[^:]+:)|(\.git)?\/?$/g, ''))
  .refine((name) => REPO.test(name), 'expected owner/name, such as acme/shop');

/** A machine's own workspaces go by a folder's name or by an absolute path, so the two kinds never look alike. */
export const repoIn = (workspace: string | null): string | undefined =>
  workspace !== null && REPO.test(workspace) ? workspace : undefined;
