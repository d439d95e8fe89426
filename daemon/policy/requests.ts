/**
 * The machine's record of requests for approval, and of the owner's answers. It is kept where no command can reach it.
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
  /** The name of whoever asked, as the server gives it. */
  person: string;
  folder: string;
  action: Action;
  expiresAt: number;
  verdict?: Verdict;
  /** The request was decided on this machine, and the server has not been told yet. */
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

    /** Records the verdict. The expiry starts again, so an approval lasts as long as a request may wait. */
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

    /** Removes a Ticket's requests, and any others that have expired. */
    endFor(ticket: string): void {
      for (const each of stored()) if (each.ticket === ticket || each.expiresAt <= Date.now()) remove(each.id);
    },
  };
}
