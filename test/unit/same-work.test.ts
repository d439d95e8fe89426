import { describe, expect, test } from '@jest/globals';
import { parseBareCommand } from '../../domain/messages/bare-commands.js';
import type { StoredFile } from '../../domain/messages/files.js';
import { type Asking, isSameWork, type Work } from '../../domain/tickets/same-work.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { titleOf } from '../../domain/tickets/titles.js';

let threads = 0;

/** Without more, the Router has taken the request's words for the goal, and has given no title. */
function work(text: string, ticket: Partial<Ticket> = {}, request: Partial<Asking> = {}): Work {
  const { goal = text } = ticket;
  return {
    ticket: { thread: `thr_${++threads}`, goal, title: titleOf(goal), workspace: null, ...ticket } as Ticket,
    request: { text, files: [], about: null, ...request },
  };
}

const bothWays = (one: Work, other: Work) => [isSameWork(one, other), isSameWork(other, one)];
const PREAMBLE = 'Following our usual release checklist, and keeping the changelog in order as always, upgrade';

describe('by their words alone', () => {
  test.each([
    ['deploy', 'Deploy!'],
    ['fix the failing date test', '@agent could you please fix the failing date test?'],
    ['The date tests are broken, please repair', 'fix the date test'],
    ['bump lodash to 4.17.21', 'upgrade Lodash to 4.17.21 in the repo'],
    ['add a CSV export to the orders page', 'Can we add CSV exports for orders?'],
    ['请修复登录页面的 500 错误', '登录页面500报错，麻烦修一下'],
    ['给订单列表加上分页', '帮忙在订单列表添加分页，谢谢'],
    ['把 lodash 升级到 ４.１７', '请把lodash更新到4.17'],
  ])('%j and %j are the same work', (one, other) => {
    expect(bothWays(work(one), work(other))).toEqual([true, true]);
  });

  test.each([
    ['run task 1', 'run task 2'],
    ['run task 1', 'run task 11'],
    ['run the whole nightly import task', 'run the whole nightly import task 2'],
    ['run task A', 'run task B'],
    ['fix the login page', 'fix the signup page'],
    ['add the login page', 'add tests for the login page'],
    ['add the retry flag to the deploy script', 'remove the retry flag from the deploy script'],
    ['bump lodash to 4.17', 'bump lodash to 4.18'],
    ['update the README', 'update the README badges'],
    [`${PREAMBLE} lodash`, `${PREAMBLE} react`],
    ['rebase my branch on main', 'rebase my branch on main'],
    ['please review this pull request', 'please review this pull request'],
    ['fix it', 'fix it'],
    ['please', 'please'],
    ['运行任务 1', '运行任务 2'],
    ['运行任务一', '运行任务二'],
    ['修复登录页面的样式', '修复注册页面的样式'],
    ['把订单导出功能改成支持 CSV 格式', '把用户导出功能改成支持 CSV 格式'],
    ['看看这个报错的原因', '看看这个报错的原因'],
  ])('%j and %j are not', (one, other) => {
    expect(bothWays(work(one), work(other))).toEqual([false, false]);
  });
});

describe("with the Router's goal and title", () => {
  const TEXT = 'run the database migration';
  const file = (name: string) => ({ files: [{ name, size: 10 } as StoredFile] });
  const issue = { about: { kind: 'issue' } };

  test.each<[string, boolean, Work, Work]>([
    [
      'one goal for requests in two languages',
      true,
      work('登录不了', { goal: 'Fix the login error.' }),
      work('nobody can sign in', { goal: 'Fix the error on login' }),
    ],
    [
      'one title for goals that mostly agree',
      true,
      work('VAT is off', { goal: 'Round VAT once per invoice', title: 'Fix VAT rounding' }),
      work('cents are wrong', { goal: 'Round the VAT once for each invoice', title: 'Fix VAT rounding' }),
    ],
    [
      'one request, whatever the goals',
      true,
      work(TEXT, { goal: 'Migrate' }),
      work(TEXT, { goal: 'Apply the schema' }),
    ],
    ['"this" in one Thread', true, work('review this', { thread: 'thr_a' }), work('review this', { thread: 'thr_a' })],
    [
      'one vague title',
      false,
      work('billing docs are stale', { goal: 'Update the billing docs', title: 'Update docs' }),
      work('search docs are stale', { goal: 'Update the search docs', title: 'Update docs' }),
    ],
    [
      'one goal for two numbers',
      false,
      work('run task 1', { goal: 'Run it all' }),
      work('run task 2', { goal: 'Run it all' }),
    ],
    [
      'one yes to two offers',
      false,
      work('go ahead', { goal: 'Deploy the shop' }),
      work('go ahead', { goal: 'Drop old tables' }),
    ],
    ['two workspaces', false, work(TEXT, { workspace: 'shop' }), work(TEXT, { workspace: 'blog' })],
    ['two attachments', false, work(TEXT, {}, file('a.sql')), work(TEXT, {}, file('b.sql'))],
    ['two issues', false, work(TEXT, {}, issue), work(TEXT, {}, issue)],
  ])('%s: the same work is %j', (_, expected, one, other) => {
    expect(bothWays(one, other)).toEqual([expected, expected]);
  });
});

test.each([
  ['join tkt_a1', { verb: 'join', target: 'tkt_a1' }],
  ['`加入 TKT_a1`。', { verb: 'join', target: 'tkt_a1' }],
  ['join', undefined],
  ['join all', undefined],
  ['join the tables', undefined],
])('%j is the command %j', (text, command) => {
  expect(parseBareCommand(text, 'Lee')).toEqual(command);
});
