import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import type { ClaimedCall } from '../domain/calls/calls.js';
import { Refusal } from '../domain/errors.js';
import { privateFolder } from '../runtime/files.js';
import type { CallContext } from './call-context.js';
import { markOpen } from './cleanup.js';
import type { Files } from './file-tools.js';
import { makeSite } from './places.js';
import { requireOffered, requireWelcome } from './policy/checks.js';
import { currentReach } from './policy/permit.js';
import { borrowAgainIfLost } from './repository/borrow.js';
import type { Visit } from './ticket-context.js';
import { findSite } from './workdir.js';

/** Every call that could reveal or change anything starts here. */
export async function letIn(context: CallContext, call: ClaimedCall): Promise<Visit> {
  const { disk } = context;
  const { ticket } = call;
  const policy = requireWelcome(context, call);
  const known = findSite(disk, ticket);
  if (known) requireOffered(policy, known);
  const site = known?.cleaned ? await makeSite(context, call, known) : known;
  if (!site || !existsSync(site.folder))
    throw new Refusal("this Ticket's folder is gone from the machine, so nothing more can be done in it. Report that");
  if (site.clone) await borrowAgainIfLost(disk, site.clone);
  markOpen(disk, ticket);
  Object.values(disk.space(ticket)).forEach(privateFolder);
  return { disk, policy, ticket, site, who: call.for };
}

export function filesOf(visit: Visit): Files {
  const { disk, policy, ticket, site } = visit;
  return { site, reach: currentReach(visit), home: policy.sandbox === 'on' ? disk.space(ticket).home : homedir() };
}
