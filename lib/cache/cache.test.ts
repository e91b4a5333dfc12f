import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { bloomFilter, cache, type CacheOptions } from './index';
import { READS_KEY, READS_TOTAL } from './read-counts';
import { missFromFourProcesses } from '@/lib/testing/kit-processes';
import { infoNumber, startServer, type TestServer } from '@/lib/testing/servers';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
beforeEach(async () => void (await server.client.flushall()));
afterAll(() => server.stop());

/** Two of these share nothing but Redis, like two processes. */
const make = (options: Partial<CacheOptions<unknown>> = {}) =>
  cache<unknown>(server.client, { ttlMs: 600_000, timeoutMs: 30_000, leaseMs: 30_000, ...options });
const keysOf = (count: number) => Array.from({ length: count }, (_, i) => `k:${i}`);
const echo = (keys: string[]) => new Map(keys.map((key) => [key, key]));
const never = () => expect.unreachable('The loader ran');

/** A loader that says when it has started, and ends when told to. */
function slowLoader() {
  const loader = { load: () => result, finish: (() => {}) as (value: unknown) => void };
  const result = new Promise((resolve) => (loader.finish = resolve));
  const started = new Promise<void>((resolve) => (loader.load = () => (resolve(), result)));
  return { ...loader, started };
}

describe('cache-aside', () => {
  test.each([0, '', false, [], { a: '用户' }, 'cachescope:not-found'])('%j is loaded once', async (value) => {
    expect(await make().getOrLoad('k', () => value)).toEqual(value);
    expect(await make().getOrLoad('k', never)).toEqual(value);
    expect(await server.client.keys('*')).toEqual(['k']);
  });

  test('a miss and a hit count as just that in INFO', async () => {
    await server.client.config('RESETSTAT');
    for (const values of [make(), make()]) await values.getOrLoad('k', () => 1);
    expect(await infoNumber(server.client, 'keyspace_misses')).toBe(1);
    expect(await infoNumber(server.client, 'keyspace_hits')).toBe(1);
  });

  test('TTLs spread over the jitter, and never pass ttlMs', async () => {
    await make({ ttlMs: 1e7, jitter: 0.5 }).warm(keysOf(400), echo);
    const ttls = await Promise.all(keysOf(400).map((key) => server.client.pttl(key)));
    expect(new Set(ttls.map((ttl) => Math.floor((ttl + 60_000) / 1e6)))).toSatisfy(
      (millions: Set<number>) => [5, 6, 7, 8, 9].every((n) => millions.has(n)) && !millions.has(4),
    );
    expect(Math.max(...ttls)).toBeLessThanOrEqual(1e7);
  });

  test('"not found" is remembered briefly, unless that is turned off', async () => {
    expect(await make().getOrLoad('k', () => null)).toBeUndefined();
    expect(await make().getOrLoad('k', never)).toBeUndefined();
    expect(await server.client.pttl('k')).toSatisfy((ttl: number) => ttl > 0 && ttl <= 30_000);

    const forgetful = make({ notFoundTtlMs: 0, local: { max: 5, ttlMs: 60_000 } });
    await forgetful.getOrLoad('other', () => undefined);
    expect(await forgetful.getOrLoad('other', () => 'now there')).toBe('now there');
  });

  test('a key that the Bloom filter rules out reaches no loader and takes no memory', async () => {
    const bloom = bloomFilter(server.client, 'keys', { capacity: 100, timeoutMs: 30_000 });
    await bloom.rebuild(() => ['real']);
    const values = make({ bloom });
    expect(await values.getMany(['fake', 'real'], echo)).toEqual([undefined, 'real']);
    expect(await server.client.exists('fake')).toBe(0);
    await values.set('new', 1);
    await server.client.del('new');
    expect(await values.getOrLoad('new', () => 2)).toBe(2);
  });

  test('getMany keeps the order, and loads each missing key once, in bounded batches', async () => {
    await make().set('k:1', 'cached');
    const load = vi.fn(echo);
    const keys = ['k:0', ...keysOf(700)];
    expect(await make().getMany(keys, load)).toEqual(keys.with(2, 'cached'));
    expect(load.mock.calls.map(([batch]) => batch.length)).toEqual([498, 201]);
    expect(await make().getMany([], never)).toEqual([]);
    await expect(make().getMany(['x'], (() => [1]) as any)).rejects.toThrow('must return a Map');
  });

  test('warm loads only what is absent', async () => {
    await make().set('k:1', 'newer');
    expect(await make().warm(keysOf(3), echo)).toBe(2);
    expect(await make().getMany(keysOf(3), never)).toEqual(['k:0', 'newer', 'k:2']);
  });

  test('a failed save leaves the cache alone', async () => {
    await make().set('k', 'saved');
    const fail = () => Promise.reject(new Error('constraint'));
    await expect(make().set('k', 'unsaved', fail)).rejects.toThrow('constraint');
    await expect(make().delete('k', fail)).rejects.toThrow('constraint');
    expect(await make().getOrLoad('k', never)).toBe('saved');
  });

  test('text that cannot be decoded is replaced, and is not quoted in the error', async () => {
    const onError = vi.fn();
    await server.client.set('k', 'secret');
    expect(await make({ onError }).getOrLoad('k', () => 1)).toBe(1);
    expect(await server.client.get('k')).toBe('1');
    expect(String(onError.mock.calls)).toMatch(/^(?!.*secret).*could not be decoded/);
  });

  test('bad options and keys are refused by name', async () => {
    await expect(make().getOrLoad(undefined as any, never)).rejects.toThrow('A key must be some text');
    expect(() => make({ ttlMs: undefined })).toThrow('ttlMs must be');
    expect(() => make({ jitter: 20 })).toThrow('jitter must be a share from 0 to 1');
    expect(() => make({ local: { max: 0 } })).toThrow('local.max must be');
  });
});

describe('one loader at a time', () => {
  test('1,000 concurrent misses from 4 processes call the loader once', async () => {
    const answers = await missFromFourProcesses(server.url, 'page');
    expect(await server.client.get('page:loads')).toBe('1');
    expect(answers).toEqual(Array(1_000).fill(Number(await server.client.get('page'))));
  });

  test('a loader that is slower than its lease renews it', async () => {
    const slow = slowLoader();
    const first = make({ leaseMs: 1_500 }).getOrLoad('k', slow.load);
    await slow.started;
    const second = make({ waitMs: 60_000 }).getOrLoad('k', never);
    await server.client.pexpire('cachescope:loading:{k}', 50_000);
    await expect.poll(() => server.client.pttl('cachescope:loading:{k}')).toBeLessThanOrEqual(1_500);
    slow.finish('slow');
    expect(await Promise.all([first, second])).toEqual(['slow', 'slow']);
  });

  test('a loader that hangs holds others up only for waitMs, and cannot overwrite them', async () => {
    const hung = slowLoader();
    const first = make().getOrLoad('k', hung.load);
    await hung.started;
    expect(await make({ waitMs: 20 }).getOrLoad('k', () => 'second')).toBe('second');
    hung.finish('first');
    await first;
    expect(await make().getOrLoad('k', never)).toBe('second');
  });

  test('a failure reaches every caller, is not cached, and frees the lease', async () => {
    const values = make();
    const load = vi.fn(() => Promise.reject(new Error('database down')));
    const results = await Promise.allSettled([1, 2, 3].map(() => values.getOrLoad('k', load)));
    expect(results.map((result: any) => result.reason.message)).toEqual(Array(3).fill('database down'));
    expect(load).toHaveBeenCalledOnce();
    expect(await server.client.dbsize()).toBe(0);
    expect(await values.getOrLoad('k', () => 1)).toBe(1);
  });

  test('overlapping batches load each key once between them', async () => {
    const load = vi.fn(echo);
    const orders = [keysOf(50), keysOf(50).reverse(), keysOf(80)];
    expect(await Promise.all(orders.map((keys) => make().getMany(keys, load)))).toEqual(orders);
    expect(load.mock.calls.flat(2).sort()).toEqual(keysOf(80).sort());
  });

  test.each(['here', 'elsewhere'])('a write %s is not undone by a slow loader', async (where) => {
    const reader = make({ local: { max: 5, ttlMs: 60_000 } });
    const writer = where === 'here' ? reader : make();
    const [a, b] = [slowLoader(), slowLoader()];
    const reads = [reader.getOrLoad('a', a.load), reader.getOrLoad('b', b.load)];
    await Promise.all([a.started, b.started]);
    await Promise.all([writer.set('a', 'new'), writer.delete('b')]);
    for (const { finish } of [a, b]) finish('old');
    await Promise.all(reads);
    expect(await reader.getMany(['a', 'b'], echo)).toEqual(['new', 'b']);
  });
});

describe('the first level', () => {
  test('answers without Redis, with a copy for each caller, until a write in this process', async () => {
    const values = make({ local: { max: 5, ttlMs: 60_000 } });
    ((await values.getOrLoad('k', () => [1])) as number[]).push(2);
    await server.client.flushall();
    expect(await values.getOrLoad('k', never)).toEqual([1]);
    await values.set('k', 'new');
    expect(await values.getOrLoad('k', never)).toBe('new');
  });

  test('is stale for no longer than its TTL, however often it is read', async () => {
    const values = make({ local: { max: 5, ttlMs: 200 } });
    await values.getOrLoad('k', () => 'old');
    await make().set('k', 'new');
    await expect.poll(() => values.getOrLoad('k', never)).toBe('new');
  });

  test('fills from Redis while other keys are being written', async () => {
    const values = make({ local: { max: 5, ttlMs: 60_000 } });
    await values.set('k', 'kept');
    await Promise.all([values.getOrLoad('k', never), values.set('other', 1)]);
    await server.client.flushall();
    expect(await values.getOrLoad('k', never)).toBe('kept');
  });

  test('does not keep a reply that a write overtook', async () => {
    const values = make({ local: { max: 5, ttlMs: 60_000 } });
    await values.set('k', 'old');
    await Promise.all([values.getOrLoad('k', never), values.set('k', 'new')]);
    expect(await values.getOrLoad('k', never)).toBe('new');
  });
});

test('sampled reads rank keys in a bounded feed whose old counts fade', async () => {
  await server.client.zadd(READS_KEY, 1_000, 'cooled');
  await server.client.pexpire(READS_KEY, 20_000);
  const values = make({ countReads: 0.5 });
  await values.getMany([...Array(4_000).fill('hot'), ...keysOf(1_000)], echo);
  const score = async (member: string) => Number(await server.client.zscore(READS_KEY, member));
  await expect.poll(async () => (await score(READS_TOTAL)) - (await score('hot'))).toBeGreaterThan(700);
  expect(await server.client.zrevrange(READS_KEY, 0, 2)).toEqual([READS_TOTAL, 'hot', 'cooled']);
  expect(await score('hot')).toSatisfy((reads: number) => reads > 2_000 && reads < 4_400);
  expect(await score('cooled')).toBeLessThan(1_000 / Math.E);
  expect(await server.client.zcard(READS_KEY)).toBe(201);
});
