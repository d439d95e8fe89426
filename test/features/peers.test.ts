/** Agents that ask each other over A2A. The parts are in peers/, and share one instance. */
import { describe } from '@jest/globals';
import { testAsking } from './peers/asking.js';
import { testProtocol } from './peers/protocol.js';
import { testRights } from './peers/rights.js';
import { testStory } from './peers/story.js';
import { testTasks } from './peers/tasks.js';

describe("a peer's tasks", testTasks);
describe('the protocol', testProtocol);
describe("a peer's rights", testRights);
describe('asking a peer', testAsking);
describe('two instances', testStory);
