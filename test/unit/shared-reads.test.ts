import { expect, test } from '@jest/globals';
import { sharedUnderLock, sharedWhileWaiting } from '../../store/shared-reads.js';

/** A stored number. A read takes it as it begins, and answers when it is let go. */
function slowlyRead(value: number) {
  const stored = { value, reads: 0 };
  let letGo = () => {};
  let begun = () => {};
  const read = () => {
    const seen = stored.value;
    stored.reads++;
    begun();
    return new Promise<number>((resolve) => (letGo = () => resolve(seen)));
  };
  return { stored, read, letGo: () => letGo(), nextRead: () => new Promise<void>((resolve) => (begun = resolve)) };
}

test('callers that come during a read share one more, and see what was written before they asked', async () => {
  const { stored, read, letGo, nextRead } = slowlyRead(1);
  const shared = sharedWhileWaiting<number>();
  const first = shared.get(read);
  await nextRead();
  stored.value = 2;
  const later = [shared.get(read), shared.get(read), shared.get(read)];
  letGo();
  await nextRead();
  letGo();
  expect(await Promise.all([first, ...later])).toEqual([1, 2, 2, 2]);
  expect(stored.reads).toBe(2);
});

test.each([sharedWhileWaiting<number>, sharedUnderLock<number>])('a failed read fails no later one', async (create) => {
  const shared = create();
  await expect(shared.get(() => Promise.reject(new Error('gone')))).rejects.toThrow('gone');
  expect(await shared.get(() => Promise.resolve(3))).toBe(3);
});

test('under the lock one read serves all, until a write that may yet be undone', async () => {
  let value = 1;
  const read = () => Promise.resolve(value++);
  const shared = sharedUnderLock<number>();
  expect([await shared.get(read), await shared.get(read)]).toEqual([1, 1]);
  shared.end();
  expect([await shared.get(read), await shared.get(read)]).toEqual([2, 3]);
});
