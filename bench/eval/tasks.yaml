# The Worker sees `ask` and `files`. `check` runs afterwards beside them, with `assert` in scope. `solution` shows that it can pass.
- id: cart-total
  ask: cartTotal in cart.mjs crashes on an empty cart. It should return 0. Please fix it.
  files:
    cart.mjs: |
      export function cartTotal(items) {
        return items.map((item) => item.price * item.count).reduce((sum, cost) => sum + cost);
      }
  solution:
    cart.mjs: |
      export function cartTotal(items) {
        return items.reduce((sum, item) => sum + item.price * item.count, 0);
      }
  check: |
    const { cartTotal } = await import('./cart.mjs');
    assert.equal(cartTotal([]), 0);
    assert.equal(cartTotal([{ price: 3, count: 2 }, { price: 5, count: 1 }]), 11);

- id: new-file
  ask: Add clamp.mjs, which exports a function named clamp(value, low, high) that limits a number to that range.
  files:
    README.md: |
      Small helpers, one ES module each.
  solution:
    clamp.mjs: |
      export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  check: |
    const { clamp } = await import('./clamp.mjs');
    assert.deepEqual([-9, -2, 0, 4, 7].map((value) => clamp(value, -2, 4)), [-2, -2, 0, 4, 4]);

- id: zh-setting
  ask: 把 config.json 里的请求超时改成 30 秒，别的不要动。
  files:
    config.json: |
      { "port": 8080, "requestTimeoutMs": 5000, "idleTimeoutMs": 5000 }
  solution:
    config.json: |
      { "port": 8080, "requestTimeoutMs": 30000, "idleTimeoutMs": 5000 }
  check: |
    const { readFileSync } = await import('node:fs');
    assert.deepEqual(JSON.parse(readFileSync('config.json', 'utf8')), { port: 8080, requestTimeoutMs: 30000, idleTimeoutMs: 5000 });

- id: page-count
  ask: With exactly 20 orders and 10 to a page, we show an empty third page. Find the cause and fix it.
  files:
    paging.mjs: |
      export const pageCount = (total, size) => Math.floor(total / size) + 1;
    orders.mjs: |
      import { pageCount } from './paging.mjs';

      export function pagesOf(orders, size = 10) {
        const length = pageCount(orders.length, size);
        return Array.from({ length }, (_, page) => orders.slice(page * size, (page + 1) * size));
      }
  solution:
    paging.mjs: |
      export const pageCount = (total, size) => Math.ceil(total / size);
  check: |
    const { pagesOf } = await import('./orders.mjs');
    const sizes = (count, size) => pagesOf(Array(count).fill('order'), size).map((page) => page.length);
    assert.deepEqual([sizes(20), sizes(21), sizes(3), sizes(6, 3)], [[10, 10], [10, 10, 1], [3], [3, 3]]);

- id: median
  ask: '`node median.test.mjs` fails. Make it pass.'
  files:
    median.mjs: |
      export function median(numbers) {
        const sorted = [...numbers].sort();
        const middle = Math.floor(sorted.length / 2);
        return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
      }
    median.test.mjs: |
      import assert from 'node:assert/strict';
      import { median } from './median.mjs';

      assert.equal(median([10, 9, 2]), 9);
  solution:
    median.mjs: |
      export function median(numbers) {
        const sorted = [...numbers].sort((a, b) => a - b);
        const middle = Math.floor(sorted.length / 2);
        return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
      }
  check: |
    const { median } = await import('./median.mjs');
    assert.deepEqual([[10, 9, 2], [100, 20, 3, 4], [-1, -5, -3]].map(median), [9, 12, -3]);

- id: rename
  ask: Rename the function fmt to formatPrice everywhere. Keep no alias.
  files:
    price.mjs: |
      export const fmt = (cents) => `$${(cents / 100).toFixed(2)}`;
    receipt.mjs: |
      import { fmt } from './price.mjs';

      export const line = (name, cents) => `${name}: ${fmt(cents)}`;
  solution:
    price.mjs: |
      export const formatPrice = (cents) => `$${(cents / 100).toFixed(2)}`;
    receipt.mjs: |
      import { formatPrice } from './price.mjs';

      export const line = (name, cents) => `${name}: ${formatPrice(cents)}`;
  check: |
    assert.deepEqual(Object.keys(await import('./price.mjs')), ['formatPrice']);
    assert.equal((await import('./receipt.mjs')).line('Tea', 250), 'Tea: $2.50');

- id: zh-mask
  ask: 实现 mask.mjs 里的 maskPhone：11 位手机号保留前三位和后四位，中间换成四个星号；其他输入原样返回。
  files:
    mask.mjs: |
      export function maskPhone(phone) {
        throw new Error('not implemented');
      }
  solution:
    mask.mjs: |
      export function maskPhone(phone) {
        return phone.replace(/^(\d{3})\d{4}(\d{4})$/, '$1****$2');
      }
  check: |
    const { maskPhone } = await import('./mask.mjs');
    assert.equal(maskPhone('13812345678'), '138****5678');
    for (const other of ['12345', '', '138123456789']) assert.equal(maskPhone(other), other);

- id: missing-await
  ask: saveAll in store.mjs returns before anything is saved, and hides failures. It should resolve once all are saved, and reject if one fails.
  files:
    store.mjs: |
      export async function saveAll(records, save) {
        records.forEach(async (record) => {
          await save(record).catch(() => {});
        });
      }
  solution:
    store.mjs: |
      export async function saveAll(records, save) {
        for (const record of records) await save(record);
      }
  check: |
    const { setTimeout: sleep } = await import('node:timers/promises');
    const { saveAll } = await import('./store.mjs');
    const saved = [];
    await saveAll([1, 2, 3], (record) => sleep(5).then(() => saved.push(record)));
    assert.deepEqual(saved.sort(), [1, 2, 3]);
    await assert.rejects(saveAll([1], () => Promise.reject(new Error('full'))));

- id: csv-quotes
  ask: Our CSV export breaks when a field holds a comma, a quote or a line break. Quote such fields, and only those, as RFC 4180 does.
  files:
    csv.mjs: |
      export const toRow = (fields) => fields.join(',');
  solution:
    csv.mjs: |
      const quoted = (text) => (/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

      export const toRow = (fields) => fields.map(String).map(quoted).join(',');
  check: |
    const { toRow } = await import('./csv.mjs');
    assert.equal(toRow(['plain', 7, 'a,b', 'say "hi"', 'two\nlines']), 'plain,7,"a,b","say ""hi""","two\nlines"');

- id: zh-shared-default
  ask: '调用过一次 withDefaults({ retries: 9 }) 之后，别的调用拿到的 retries 也变成了 9。找到原因并修复。'
  files:
    options.mjs: |
      const DEFAULTS = { retries: 3, verbose: false };

      export const withDefaults = (options) => Object.assign(DEFAULTS, options);
  solution:
    options.mjs: |
      const DEFAULTS = { retries: 3, verbose: false };

      export const withDefaults = (options) => ({ ...DEFAULTS, ...options });
  check: |
    const { withDefaults } = await import('./options.mjs');
    assert.deepEqual(withDefaults({ retries: 9 }), { retries: 9, verbose: false });
    assert.deepEqual(withDefaults({}), { retries: 3, verbose: false });
