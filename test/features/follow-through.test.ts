/** Every word reaches the right person and the right Ticket. The parts are in follow-through/, and share one instance. */
import { beforeAll, describe } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { testApprovals } from './follow-through/approvals.js';
import { testCards } from './follow-through/cards.js';
import { testPassing } from './follow-through/passing.js';
import { testReplies } from './follow-through/replies.js';
import { testResults } from './follow-through/results.js';
import { testSameWork } from './follow-through/same-work.js';
import { PEOPLE, Team } from './follow-through/team.js';

// Chatter is never judged here, so that every call to the Router's model is one that a test has caused.
const settings = { people: PEOPLE, candidates: { quiet: '1h', maxWait: '1h' } };
const team = new Team(useAgent({ settings, policy: { sandbox: 'off', ask: ['echo deploy'] } }));
beforeAll(() => team.giveTokens());

describe('replies', () => testReplies(team));
describe('approvals', () => testApprovals(team));
describe('results', () => testResults(team));
describe('cards', () => testCards(team));
describe('passing', () => testPassing(team));
describe('the same work', () => testSameWork(team));
