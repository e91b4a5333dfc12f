import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bloomFilter, cache, feed, lock } from './index';
import { startKitProcess } from '@/lib/testing/kit-processes';
import { startServer } from '@/lib/testing/servers';

/** With a client on ioredis's defaults, which queue commands while it reconnects. */
async function setUp(config = {}) {
  const server = await startServer(config);
  const redis = new Redis(server.url).on('error', () => {});
  await redis.ping();
  onTestFinished(() => (redis.disconnect(), server.stop()));
  return { server, redis, onError: vi.fn() };
}

const echo = (keys: string[]) => new Map(keys.map((key) => [key, key]));

test('while Redis is down the loader answers and writes reject; caching resumes when it is back', async () => {
  const { server, redis, onError } = await setUp();
  const bloom = bloomFilter(redis, 'keys', { capacity: 10, timeoutMs: 100 });
  const values = cache<string>(redis, { ttlMs: 60_000, timeoutMs: 100, bloom, onError });
  await server.stop();

  const load = vi.fn(async () => 'loaded');
  const answers = await Promise.all([1, 2, 3].map(() => values.getOrLoad('k', load)));
  expect(answers).toEqual(['loaded', 'loaded', 'loaded']);
  expect(await values.getMany(['a', 'b'], echo)).toEqual(['a', 'b']);
  expect(onError).toHaveBeenCalled();
  await expect(values.set('other', 'x')).rejects.toThrow('did not answer in 100 ms');
  await expect(values.delete('other')).rejects.toThrow('did not answer');
  await expect(values.warm(['other'], echo)).rejects.toThrow('did not answer');

  const again = await startServer({}, { port: server.port });
  onTestFinished(again.stop);
  await expect.poll(() => values.getOrLoad('k', load).then(() => again.client.get('k'))).toBe('"loaded"');
});

test('a frozen Redis costs one timeout, not one for each step of a read', async () => {
  const { server, redis, onError } = await setUp();
  const values = cache(redis, { ttlMs: 60_000, timeoutMs: 50, onError });
  process.kill(server.pid, 'SIGSTOP');
  expect(await values.getOrLoad('k', () => 1)).toBe(1);
  expect(onError.mock.calls).toEqual([[expect.objectContaining({ code: 'ETIMEDOUT' })]]);
});

test('a Redis that refuses writes still serves hits and deletes, and misses are loaded', async () => {
  const { redis, onError } = await setUp({ 'maxmemory-policy': 'noeviction' });
  const values = cache(redis, { ttlMs: 60_000, timeoutMs: 30_000, onError });
  await values.set('cached', 1);
  await redis.config('SET', 'maxmemory', 1);
  expect(await values.getOrLoad('absent', () => 2)).toBe(2);
  expect(await values.getOrLoad('cached', () => 3)).toBe(1);
  expect(String(onError.mock.calls[0])).toContain('OOM');
  await expect(feed(redis, { keep: 5 }).add('f', 1)).rejects.toThrow('OOM');
  await values.delete('cached');
  expect(await redis.dbsize()).toBe(0);
});

test('a key that is refused or of another type spoils nothing for the reads of the same tick', async () => {
  const { redis, onError } = await setUp();
  const values = cache<string>(redis, { ttlMs: 60_000, timeoutMs: 30_000, onError });
  await Promise.all([values.set('ok:cached', 'cached'), redis.sadd('ok:set', 'precious')]);
  const read = (keys: string[]) => Promise.all(keys.map((key) => values.getOrLoad(key, () => 'loaded')));
  expect(await read(['ok:1', 'ok:set', 'ok:cached', 'ok:2'])).toEqual([
    'loaded',
    'loaded',
    'cached',
    'loaded',
  ]);
  expect(String(onError.mock.calls)).toContain('WRONGTYPE');
  await redis.acl('SETUSER', 'default', 'resetkeys', '~ok:*', '~cachescope:*');
  expect(await read(['ok:3', 'hidden', 'ok:cached'])).toEqual(['loaded', 'loaded', 'cached']);
  expect(await redis.mget('ok:1', 'ok:2', 'ok:3')).toEqual(Array(3).fill('"loaded"'));
  expect(await redis.smembers('ok:set')).toEqual(['precious']);
});

test('a set that fails leaves neither the old value nor, later, its own', async () => {
  const { server, redis } = await setUp({ 'maxmemory-policy': 'noeviction' });
  const values = cache(redis, { ttlMs: 60_000, timeoutMs: 30_000 });
  await values.set('k', 'old');
  await redis.config('SET', 'maxmemory', 1);
  await expect(values.set('k', 'refused')).rejects.toThrow('OOM');
  expect(await redis.get('k')).toBeNull();

  await redis.config('SET', 'maxmemory', 0);
  process.kill(server.pid, 'SIGSTOP');
  await expect(cache(redis, { ttlMs: 60_000, timeoutMs: 50 }).set('k', 'late')).rejects.toThrow('answer');
  process.kill(server.pid, 'SIGCONT');
  expect(await redis.get('k')).toBeNull();
});

test('the lock and the lease of a killed process expire', async () => {
  const { server, redis } = await setUp();
  const owner = await startKitProcess(server.url, 'hang', 'job');
  await owner.run();
  owner.kill();
  const patient = { waitMs: 3_600_000, timeoutMs: 30_000 };
  expect(await lock(redis, 'job', patient).acquire()).not.toBeNull();
  expect(await cache(redis, { ttlMs: 60_000, ...patient }).getOrLoad('job', () => 'mine')).toBe('mine');
  expect(await redis.get('job')).toBe('"mine"');
});

test('an owner that cannot renew is told so, and a late grant is given back', async () => {
  const { server, redis } = await setUp();
  const reason = await lock(redis, 'job', { ttlMs: 150, timeoutMs: 30_000 }).run(async (signal) => {
    process.kill(server.pid, 'SIGSTOP');
    await expect.poll(() => signal.aborted).toBe(true);
    await expect(lock(redis, 'late', { ttlMs: 600_000, timeoutMs: 50 }).acquire()).rejects.toThrow('answer');
    process.kill(server.pid, 'SIGCONT');
    return signal.reason;
  });
  expect(reason.code).toBe('LOCK_LOST');
  expect(await redis.exists('lock:late')).toBe(0);
});
