/** Does a Job of the web tool. It only reads, so it is safe to repeat after a crash. */
import { Semaphore } from 'async-mutex';
import { approvalOf, NO_ACCESS } from '../../domain/calls/approvals.js';
import { type Call, SERVER } from '../../domain/calls/calls.js';
import type { WebInput } from '../../domain/calls/inputs.js';
import type { CallResult } from '../../domain/calls/results.js';
import { messageOf, Refusal } from '../../domain/errors.js';
import { isAble } from '../../domain/machines/machines.js';
import { expandHosts } from '../../domain/machines/registries.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import type { Settings } from '../../domain/settings/settings.js';
import { oneLine } from '../../domain/text.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { HOUR_MS } from '../../domain/time.js';
import { isAmong } from '../../domain/web/addresses.js';
import { showPage } from '../../domain/web/paging.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { convert } from './convert.js';
import { type Download, download } from './download.js';
import { checkName, type Network, systemResolver } from './network.js';
import { search } from './search.js';
import { isGiven, withoutEchoes } from './sources.js';

const TIME_LIMIT_MS = 30_000;
const APPROVAL_LIFE_MS = 12 * HOUR_MS;
const MAX_ERROR_CHARS = 600;
/** Each download is held in memory until it has been converted. */
const downloads = new Semaphore(16);

type Db = Database<'settings' | 'tickets' | 'machines' | 'approvals' | 'images' | 'web'>;

interface WebJob {
  db: Db;
  id: string;
  /** The Ticket, or a subagent's parent. */
  root: Ticket;
  settings: Settings;
  network: Network;
}

/** What a Worker has read on a machine moves with it, so every machine that it has worked on has a say. */
async function machineWithout({ db: { read }, root }: WebJob, ability: string): Promise<string | undefined> {
  for (const name of await read.web.machinesUsed(root))
    if (!isAble(await read.machines.find(name), ability)) return name;
  return undefined;
}

const isAllowedHost = ({ settings, root }: WebJob, url: URL): boolean =>
  isAmong([...settings.web.hosts, ...expandHosts(root.place?.allowed?.hosts ?? [])], url);

async function isApproved({ db: { read }, id, root }: WebJob, { href }: URL): Promise<boolean> {
  const approval = await read.approvals.find(approvalOf(id), EVERYTHING);
  return (approval?.state === 'once' && approval.action.address === href) || read.web.isApprovedForTicket(root, href);
}

async function askForApproval(job: WebJob, { href }: URL): Promise<CallResult> {
  const need = 'no member wrote that address, and no page or search has shown it, so it needs approval';
  if (job.root.speculative) throw new Refusal(`${need}. Work that no member asked for cannot ask for any`);
  const strict = await machineWithout(job, 'web-approvals');
  if (strict) throw new Refusal(`${need}. The owner of ${strict} allows no exceptions`);
  return {
    kind: 'approval',
    action: { command: `open ${href}`, address: href, ...NO_ACCESS },
    where: 'server',
    expiresAt: new Date(Date.now() + APPROVAL_LIFE_MS).toISOString(),
  };
}

async function showImage({ db }: WebJob, { url, bytes }: Download): Promise<CallResult> {
  const image = await db.transaction((tx) => tx.images.add(bytes, SERVER));
  return { kind: 'text', text: `${url.href} is an image: ${image}.`, images: [image] };
}

/** `isOwn` says that the Worker made the address up. Its site may then pass the Worker's words on to another. */
async function fetchPage(job: WebJob, url: URL, isOwn: boolean, page?: number): Promise<CallResult> {
  const { db, id, root, network } = job;
  async function checkRedirect(to: URL): Promise<void> {
    checkName(to, network);
    if (isOwn && !isAllowedHost(job, to) && !(await isGiven(db.read, root, to)))
      throw new Refusal(`it redirects to ${to.href}, which needs approval. Open that address to ask for it`);
  }
  const answer = await download(url, { ...network, checkRedirect, signal: AbortSignal.timeout(TIME_LIMIT_MS) });
  if (answer.status >= 300) {
    const said = await convert(answer).then(({ text }) => text, messageOf);
    throw new Refusal(`${answer.url.href} answered ${answer.status}: ${oneLine(said, MAX_ERROR_CHARS)}`);
  }
  if (/^image\/(png|jpeg|gif|webp)$/.test(answer.type)) return showImage(job, answer);

  const { text, links } = await convert(answer);
  const found = isOwn ? withoutEchoes(links, url) : links;
  const kept = await db.transaction((tx) =>
    tx.web.keep(id, { address: url.href, finalAddress: answer.url.href, text, links: found }),
  );
  return { kind: 'text', text: showPage(answer.url.href, kept.text, page) };
}

async function open(job: WebJob, url: URL, page = 1): Promise<CallResult> {
  const { db, root, network } = job;
  const copy = page > 1 ? await db.read.web.newestCopy(root, url.href) : undefined;
  if (copy) return { kind: 'text', text: showPage(copy.finalAddress!, copy.text, page) };
  checkName(url, network);
  const isOwn = !(await isGiven(db.read, root, url)) && !(await isApproved(job, url));
  if (isOwn && !isAllowedHost(job, url)) return askForApproval(job, url);
  return downloads.runExclusive(() => fetchPage(job, url, isOwn, page));
}

async function find({ db, id, settings }: WebJob, key: string | undefined, query: string): Promise<CallResult> {
  if (!settings.web.search) throw new Refusal('settings no longer name a search provider');
  const found = await search(settings.web.search, key, query, AbortSignal.timeout(TIME_LIMIT_MS));
  const kept = await db.transaction((tx) => tx.web.keep(id, { address: null, finalAddress: null, ...found }));
  return { kind: 'text', text: showPage('Search results', kept.text) };
}

/** `fetch` says only that it failed, and gives the reason as the cause. */
function describeFailure(error: unknown): string {
  const { name, cause } = Object(error) as Partial<Error>;
  if (name === 'TimeoutError') return `there was no answer within ${TIME_LIMIT_MS / 1000} seconds`;
  return !(error instanceof Refusal) && cause ? `the request failed (${messageOf(cause)})` : messageOf(error);
}

export async function callWeb(db: Db, env: Environment, { id, ticket }: Call, input: WebInput): Promise<CallResult> {
  const settings = await db.read.settings.current();
  const root = await db.read.tickets.rootOf(await db.read.tickets.get(ticket));
  const network = { privateHosts: settings.web.privateHosts, resolve: systemResolver };
  const job = { db, id, root, settings, network };
  const closed = await machineWithout(job, 'web');
  if (closed) return { kind: 'error', text: `${closed} does not allow the web to Tickets that have worked there.` };
  const work =
    'query' in input
      ? find(job, env.SUPER_AGENT_SEARCH_API_KEY, input.query)
      : open(job, new URL(input.url), input.page);
  return work.catch((error: unknown) => ({ kind: 'error', text: describeFailure(error) }));
}
