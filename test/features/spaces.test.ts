/** One instance that serves two teams. The parts are in spaces/, and share that instance. */
import { beforeAll, describe } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { startServices, testChannels } from './spaces/channels.js';
import { testIsolation } from './spaces/isolation.js';
import { testMembers } from './spaces/members.js';
import { Organisation, SETTINGS } from './spaces/organisation.js';
import { testPeers } from './spaces/peers.js';
import { testRouters } from './spaces/routers.js';
import { testWatchdog } from './spaces/watchdog.js';
import { testUpkeep } from './spaces/upkeep.js';
import { testWork } from './spaces/work.js';

const services = await startServices();
const organisation = new Organisation(useAgent({ settings: SETTINGS, env: services.env }));
beforeAll(() => organisation.giveTokens());

describe('members', () => testMembers(organisation));
describe('work', () => testWork(organisation));
describe('channels', () => testChannels(organisation, services));
describe('peers', () => testPeers(organisation));
describe('the Watchdog', () => testWatchdog(organisation));
describe('Routers', () => testRouters(organisation));
describe('isolation', () => testIsolation(organisation));
describe('upkeep', () => testUpkeep(organisation));
