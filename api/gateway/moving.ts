/** What a daemon needs of the server to keep a clone up with moving code. Each route about a call needs that to be open. */
import { json, raw, type Request, type Response, Router } from 'express';
import { type Call, isSettled } from '../../domain/calls/calls.js';
import { parseOrRefuse, Problem } from '../../domain/errors.js';
import { isForOutsider } from '../../domain/machines/machines.js';
import { destinations, MAX_MOVE_BYTES, type MoveState, partName } from '../../domain/machines/moves.js';
import { type BranchOffer, branchQuestion } from '../../domain/machines/offered-branches.js';
import { readerOfWorker } from '../../domain/people/access.js';
import { mergeNews } from '../../domain/tickets/merged.js';
import { principalOf } from '../../domain/tickets/tickets.js';
import type { Database } from '../../store/database.js';
import { jsonBody } from '../body.js';
import { found } from '../problems.js';

export type MovingTables = 'calls' | 'tickets' | 'machines' | 'branches' | 'mergedBranches' | 'moves';

/** Room for the commits that the most clones may list. */
const destinationsBody = json({ limit: '8mb', type: () => true });
const partBody = raw({ limit: MAX_MOVE_BYTES, type: () => true });

const machineOf = (response: Response) => response.locals.machine as string;
const oldMachineOf = ({ input }: Call) => (input.kind === 'bash' ? input.commitsFrom : undefined);

export function movingRoutes(db: Database<MovingTables>): Router {
  const { read } = db;

  async function openCall(request: Request, response: Response, fits: (call: Call) => unknown = () => true) {
    const call = await read.calls.openOn(machineOf(response), String(request.params.id));
    if (!call || !fits(call)) throw new Problem(403, 'This machine has no open call that allows that.');
    return call;
  }

  const isPacking = ({ input }: Call) => input.kind === 'pack';

  async function offerBranches(request: Request, response: Response): Promise<void> {
    const { branches } = parseOrRefuse(branchQuestion, request.body);
    const ticket = await read.tickets.rootOf(await read.tickets.get((await openCall(request, response)).ticket));
    const visible = await read.branches.visibleAmong(branches, readerOfWorker(ticket));
    response.json({ branches: visible, isGuest: isForOutsider(principalOf(ticket)) } satisfies BranchOffer);
  }

  /** The new machine asks this again and again, until the old one has packed or cannot. */
  async function stateOfMove(request: Request, response: Response): Promise<MoveState> {
    const call = await openCall(request, response, oldMachineOf);
    const old = await read.machines.get(oldMachineOf(call)!);
    const packing = await read.moves.packCallFor(call);
    if (packing && isSettled(packing)) {
      const { result } = packing;
      if (result?.kind === 'text') return { isPacked: true };
      return { problem: result?.kind === 'error' ? result.text : 'their transfer was cancelled' };
    }
    if (old.state !== 'online') return { problem: `${old.name} is offline` };
    const wanted = parseOrRefuse(destinations, request.body);
    if (!packing) await db.transaction((tx) => tx.moves.askToPack(call, old.name, wanted));
    return {};
  }

  return Router()
    .post('/calls/:id/git/branches', jsonBody, offerBranches)
    .post('/calls/:id/git/commits', destinationsBody, async (request, response) => {
      response.json(await stateOfMove(request, response));
    })
    .put(
      '/calls/:id/git/commits/:part',
      // The call is checked before a large body is read, and again after, since it may have been cancelled meanwhile.
      async (request, response, next) => {
        await openCall(request, response, isPacking);
        next();
      },
      partBody,
      async (request, response) => {
        const { ticket } = await openCall(request, response, isPacking);
        const name = parseOrRefuse(partName, request.params.part);
        const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
        await db.transaction((tx) => tx.moves.putPart(ticket, name, bytes));
        response.json({});
      },
    )
    .get('/calls/:id/git/commits/:part', async (request, response) => {
      const { ticket } = await openCall(request, response, oldMachineOf);
      const bytes = await read.moves.part(ticket, parseOrRefuse(partName, request.params.part));
      response.type('application/octet-stream').send(found(bytes, 'part'));
    })
    .put('/merged', jsonBody, async (request, response) => {
      const news = parseOrRefuse(mergeNews, request.body);
      await db.transaction((tx) => tx.mergedBranches.hear(machineOf(response), news));
      response.json({});
    });
}
