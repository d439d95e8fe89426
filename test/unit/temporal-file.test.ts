import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import sqlite from 'node-sqlite3-wasm';
import { findDamage, setAside } from '../../cli/embedded/temporal-file.js';
import { scratch } from '../support/files.js';
import { freePorts, Process } from '../support/processes.js';

const PAGE_BYTES = 4096;

/** The files as a killed Temporal leaves them, and the one file that they make together. */
let killed: { 'temporal.db': Buffer; 'temporal.db-wal': Buffer };
let whole: Buffer;
let whileRunning: string | undefined;

const fileWith = (files: Record<string, Buffer | string>) => join(scratch(files), 'temporal.db');

beforeAll(async () => {
  const file = fileWith({});
  const options = ['--headless', '--port', String(await freePorts()), '--sqlite-pragma', 'journal_mode=WAL'];
  const server = new Process([process.env.TEST_TEMPORAL_CLI!, 'server', 'start-dev', '-f', file, ...options], {
    cwd: dirname(file),
    env: {},
  });
  try {
    await server.printed('Server:');
    whileRunning = await findDamage(file);
  } finally {
    await server.stop('SIGKILL');
  }
  killed = { 'temporal.db': readFileSync(file), 'temporal.db-wal': readFileSync(`${file}-wal`) };
  const db = new sqlite.Database(file);
  db.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
  whole = readFileSync(file);
});

const overwritten = (start: number, length: number, byte = 'x') => Buffer.from(whole).fill(byte, start, start + length);

test.each([
  ['its start is overwritten', () => overwritten(0, 100), 'not a database'],
  ['its first page is zeroes', () => overwritten(0, PAGE_BYTES, '\0'), 'not a database'],
  ['its list of tables is overwritten', () => overwritten(100, PAGE_BYTES - 100), 'malformed'],
  ['a page further on is overwritten', () => overwritten(3 * PAGE_BYTES, PAGE_BYTES), /page|malformed/i],
  ['it is cut short', () => whole.subarray(0, whole.length / 2), 'malformed'],
  ['it is empty', () => '', 'no table'],
  ['it was begun, and has no tables yet', () => killed['temporal.db'], 'no table'],
])('the file is damaged if %s', async (_name, content, words) => {
  expect(await findDamage(fileWith({ 'temporal.db': content() }))).toMatch(words);
});

test('a file that is whole, in use, left by a kill or not there is not damaged, and is not changed', async () => {
  expect(whileRunning).toBeUndefined();
  const cutLog = { ...killed, 'temporal.db': whole, 'temporal.db-wal': 'half a frame' };
  const cases: Record<string, Buffer | string>[] = [{ 'temporal.db': whole }, killed, cutLog, {}];
  for (const files of cases) {
    const file = fileWith(files);
    expect(await findDamage(file)).toBeUndefined();
    expect(readdirSync(dirname(file))).toEqual(Object.keys(files));
    for (const [name, content] of Object.entries(files))
      expect(readFileSync(join(dirname(file), name)).equals(Buffer.from(content))).toBe(true);
  }
});

test('a file that cannot be read is not called damaged', async () => {
  const file = fileWith({});
  mkdirSync(file);
  await expect(findDamage(file)).rejects.toThrow(file);
});

test('a file is set aside with its log, in place of the one before', () => {
  const file = fileWith({ 'temporal.db': 'first', 'temporal.db-wal': 'log', 'temporal.db-shm': 'index' });
  const aside = setAside(file);
  expect(readdirSync(dirname(file))).toEqual(['temporal.db.damaged', 'temporal.db.damaged-wal']);
  writeFileSync(file, 'second');
  setAside(file);
  expect([readFileSync(aside, 'utf8'), existsSync(`${aside}-wal`)]).toEqual(['second', false]);
});
