import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { feed } from './feed';
import { quietClient, startServer, type TestServer } from '@/lib/testing/servers';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
beforeEach(async () => void (await server.client.flushall()));
afterAll(() => server.stop());

const upTo = (count: number) => Array.from({ length: count }, (_, i) => i);
const adds = fc.array(fc.integer({ min: 0, max: 9 }), { maxLength: 40 });
const caps = fc.integer({ min: 1, max: 6 });

test('an LRU feed behaves as a move-to-front list, even for adds sent all at once', () =>
  fc.assert(
    fc.asyncProperty(adds, caps, async (items, keep) => {
      await server.client.del('f');
      const numbers = feed<number>(server.client, { keep });
      await Promise.all(items.map((item) => numbers.add('f', item)));
      expect(await numbers.recent('f')).toEqual([...new Set(items.toReversed())].slice(0, keep));
    }),
  ));

test('thousands of adds in a burst keep their order, and are scored with the present', async () => {
  const numbers = feed<number>(server.client, { keep: 5_000 });
  const before = Date.now();
  await Promise.all(upTo(5_000).map((n) => numbers.add('f', -n)));
  const entries = await numbers.entries('f');
  expect(entries.map(({ item }) => Math.abs(item))).toEqual(upTo(5_000).reverse());
  expect(entries.at(-1)!.score).toBeGreaterThanOrEqual(before - 1);
  expect(entries[0]!.score).toBeLessThanOrEqual(Date.now() + 1);
});

test('an LFU feed counts adds, and a newcomer replaces the least used item', () =>
  fc.assert(
    fc.asyncProperty(adds, caps, async (items, keep) => {
      await server.client.del('f');
      const numbers = feed<number>(server.client, { keep, order: 'lfu' });
      let model: { item: number; score: number }[] = [];
      for (const item of items) {
        const known = model.find((entry) => entry.item === item);
        if (known) known.score++;
        else model = [...model.slice(0, keep - 1), { item, score: 1 }];
        model.sort((a, b) => b.score - a.score || b.item - a.item);
      }
      await Promise.all(items.map((item) => numbers.add('f', item)));
      expect(await numbers.entries('f')).toEqual(model);
    }),
  ));

test('old items are hidden at once and dropped by the next add, which also refreshes the TTL', async () => {
  const words = feed<string>(server.client, { keep: Infinity, maxAgeMs: 600_000 });
  await server.client.zadd('f', Date.now() - 700_000, '"old"', Date.now() - 1_000, '"young"');
  expect(await words.recent('f')).toEqual(['young']);
  await words.add('f', 'new');
  expect(await server.client.zrange('f', '0', '-1')).toEqual(['"young"', '"new"']);
  expect(await server.client.pttl('f')).toBeGreaterThan(500_000);
  expect(await words.recent('f', 0)).toEqual([]);
  expect([await words.remove('f', 'new'), await words.remove('f', 'new')]).toEqual([true, false]);
});

test('a feed that other code scored in seconds is not emptied by its maximum age', async () => {
  const words = feed<string>(server.client, { keep: 5, maxAgeMs: 600_000 });
  await server.client.zadd('f', Math.floor(Date.now() / 1000), '"theirs"');
  await expect(words.add('f', 'ours')).rejects.toThrow('not milliseconds');
  await server.client.zunionstore('f', 1, 'f', 'WEIGHTS', 1000);
  await words.add('f', 'ours');
  expect(await words.recent('f')).toEqual(['ours', 'theirs']);
});

test.each(['lru', 'lfu'] as const)('32 writers never take an %s feed over its cap', async (order) => {
  const clients = upTo(32).map(() => quietClient({ port: server.port }));
  const sizes = await Promise.all(
    clients.map(async (client, writer) => {
      const items = feed(client, { keep: 20, order });
      const seen = [];
      for (const n of upTo(40)) {
        await items.add('f', { writer, n });
        seen.push(await client.zcard('f'));
      }
      client.disconnect();
      return seen;
    }),
  );
  expect(Math.max(...sizes.flat())).toBe(20);
});

test('an add to a key of another type fails alone, and leaves that key as it was', async () => {
  const numbers = feed<number>(server.client, { keep: 2 });
  await server.client.set('text', 'precious');
  const results = await Promise.allSettled(['a', 'text', 'b'].map((key) => numbers.add(key, 1)));
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(String((results[1] as PromiseRejectedResult).reason)).toContain('WRONGTYPE');
  expect([await server.client.get('text'), await server.client.pttl('text')]).toEqual(['precious', -1]);
});

test('a read or a removal sees the adds before it, awaited or not', async () => {
  const numbers = feed<number>(server.client, { keep: 5 });
  const calls = [numbers.add('f', 1), numbers.remove('f', 1), numbers.add('f', 2), numbers.recent('f')];
  expect(await Promise.all(calls)).toEqual([undefined, true, undefined, [2]]);
});

test('bad input is refused by name, before anything is written', async () => {
  const make = (options: object) => () => feed(server.client, options as any);
  expect(make({ keep: 0 })).toThrow('keep must be a whole number of at least 1, not 0');
  expect(make({})).toThrow('keep must be');
  expect(make({ keep: 5, ttlMs: '7d' })).toThrow('not the text "7d"');
  expect(make({ keep: 5, order: 'LFU' })).toThrow('order must be');
  expect(make({ keep: 5, order: 'lfu', maxAgeMs: 5 })).toThrow('counts have no age');
  await expect(feed(server.client, { keep: 5 }).add('f', undefined)).rejects.toThrow('Cannot store');
  expect(await server.client.dbsize()).toBe(0);
});

test('an add is the newest even when the clock has stepped back, or the scripts were flushed', async () => {
  const numbers = feed<number>(server.client, { keep: 2 });
  await numbers.add('f', 1);
  await server.client.zadd('f', Date.now() + 60_000, '1', Date.now() + 60_001, '2');
  await server.client.script('FLUSH');
  await numbers.add('f', 0);
  expect(await numbers.recent('f')).toEqual([0, 2]);
});
