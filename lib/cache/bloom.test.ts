import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { bloomFilter, type BloomFilter } from './bloom';
import { startServer, type TestServer } from '@/lib/testing/servers';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
beforeEach(async () => void (await server.client.flushall()));
afterAll(() => server.stop());

const make = (capacity = 1_000, errorRate = 0.01) =>
  bloomFilter(server.client, 'f', { capacity, errorRate, timeoutMs: 30_000 });
const named = (prefix: string, count: number) => Array.from({ length: count }, (_, i) => `${prefix}:${i}`);
const shareOfMaybes = async (filter: BloomFilter, items: string[]) =>
  (await Promise.all(items.map(filter.mightContain))).filter(Boolean).length / items.length;

test.each([0.1, 0.01])('full to capacity, it denies no item and errs on under %d', async (errorRate) => {
  const filter = make(2_000, errorRate);
  expect(await filter.rebuild(() => named('product', 2_000))).toBe(true);
  expect(await shareOfMaybes(filter, named('product', 2_000))).toBe(1);
  expect(await shareOfMaybes(filter, named('absent', 100 / errorRate))).toBeLessThan(errorRate);
});

test('a missing filter says "maybe", and adding does not recreate it', async () => {
  const filter = make();
  await filter.rebuild(() => ['a']);
  expect([await filter.isReady(), await filter.mightContain('b')]).toEqual([true, false]);
  await server.client.del('bloom:f');
  await filter.add('c');
  expect([await filter.isReady(), await filter.mightContain('b')]).toEqual([false, true]);
  expect(await server.client.dbsize()).toBe(0);
});

test('a filter says "maybe" while it is built, and keeps what is added meanwhile', async () => {
  const filter = make();
  await filter.rebuild(async function* () {
    yield* named('early', 300);
    expect(await filter.mightContain('absent')).toBe(true);
    await make().add('meanwhile');
    yield 'late';
  });
  expect(await shareOfMaybes(filter, ['early:0', 'meanwhile', 'late'])).toBe(1);
  expect(await filter.mightContain('absent')).toBe(false);
});

test('a build that is evicted or fails halfway never counts as complete', async () => {
  const filter = make();
  const interrupted = (halfway: () => Promise<unknown>) =>
    filter.rebuild(async function* () {
      yield* named('early', 300);
      await halfway();
      yield 'late';
    });
  expect(await interrupted(() => server.client.del('bloom:f'))).toBe(false);
  expect(await server.client.dbsize()).toBe(0);
  await expect(interrupted(() => Promise.reject(new Error('cursor lost')))).rejects.toThrow('cursor lost');
  expect(await filter.isReady()).toBe(false);
  expect(await interrupted(() => make().rebuild(() => ['rival']))).toBe(false);
  expect([await filter.isReady(), await filter.mightContain('rival')]).toEqual([true, true]);
});

test('during a change of size, neither version denies an item of the other', async () => {
  const [old, resized] = [make(1_000), make(5_000)];
  await old.rebuild(() => ['a']);
  expect(await resized.mightContain('a')).toBe(true);
  await resized.add('b');
  expect(await old.mightContain('b')).toBe(true);
});

test('impossible sizes are refused', () => {
  expect(() => make(1e9)).toThrow('would pass 64 MB');
  expect(() => make(10, 0)).toThrow('would pass 64 MB');
  expect(() => make(10, 5)).toThrow('errorRate must be a share');
});
