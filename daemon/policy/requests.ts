/**
 * This machine's own record of what was asked of its owner, and of their answer. It is kept where no command reaches.
 */
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Action, Verdict } from '../../domain/calls/approvals.js';
import { privateFolder, readRecord, writeRecord } from '../../runtime/files.js';
import { audit } from '../audit.js';
import type { Disk } from '../disk.js';

export interface Request {
  id: string;
  ticket: string;
  /** As the server says. */
  person: string;
  folder: string;
  action: Action;
  expiresAt: number;
  verdict?: Verdict;
  /** It was decided here, and the server has yet to hear of it. */
  unreported?: boolean;
}

export function requestsOn(disk: Disk) {
  const folder = () => privateFolder(join(disk.home, 'approvals'));
  const fileOf = (id: string) => join(folder(), `${id}.json`);
  const save = (request: Request) => writeRecord(fileOf(request.id), request);
  const remove = (id: string) => rmSync(fileOf(id), { force: true });
  const stored = () =>
    readdirSync(folder()).flatMap(
      (name) => (name.endsWith('.json') && readRecord<Request>(join(folder(), name))) || [],
    );
  const current = () => stored().filter(({ expiresAt }) => expiresAt > Date.now());

  return {
    save,
    current,
    find: (id: string) => readRecord<Request>(fileOf(id)),

    /** An approval lasts as long again as the request did. */
    decide(
      request: Request,
      verdict: Verdict,
      { by, lifeMs }: { by: 'owner' | `${string}, on the server`; lifeMs: number },
    ): Request {
      const decided = { ...request, verdict, expiresAt: Date.now() + lifeMs, unreported: by === 'owner' };
      audit(disk, 'verdict', { id: request.id, verdict, by });
      save(decided);
      return decided;
    },

    /** Also clears away whatever has expired. */
    endFor(ticket: string): void {
      for (const each of stored()) if (each.ticket === ticket || each.expiresAt <= Date.now()) remove(each.id);
    },
  };
}
