/** The instance that the peers' tests share. A test that changes its settings gets them back afterwards. */
import { basename } from 'node:path';
import { useAgent } from '../../support/agent.js';
import { repository } from '../../support/files.js';
import { PEER_TOKEN } from '../../support/peer.js';

const folders = [repository({ 'ledger.txt': 'closed\n' }), repository({ 'a.txt': 'one\n' })];

/** The peer `partner` may work only in the second, so that a default would show. */
export const [CLOSED, OPEN] = folders.map((folder) => basename(folder)) as [string, string];

export const OPEN_FOLDER = folders[1]!;

export const PEERS = [
  { name: 'home', work: true },
  { name: 'partner', work: true, workspaces: [OPEN] },
  { name: 'asker' },
];

export const agent = useAgent({
  workspaces: folders,
  env: { PEER_LEGAL_TOKEN: PEER_TOKEN, PEER_OLD_TOKEN: 'a-token-that-was-revoked' },
  settings: { peers: PEERS },
  policy: { sandbox: 'off', ask: ['echo deploy'] },
});
