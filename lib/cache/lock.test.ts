import { afterAll, beforeAll, expect, test } from 'vitest';
import { lock, type LockOptions } from './lock';
import { startServer, type TestServer } from '@/lib/testing/servers';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const make = (name: string, options: LockOptions = {}) =>
  lock(server.client, name, { ttlMs: 60_000, timeoutMs: 30_000, ...options });

test('contenders take turns', async () => {
  const increment = async () => server.client.set('count', Number(await server.client.get('count')) + 1);
  await Promise.all(Array.from({ length: 12 }, () => make('count', { waitMs: 50_000 }).run(increment)));
  expect(await server.client.get('count')).toBe('12');
  expect(await server.client.exists('lock:count')).toBe(0);
});

test('waiting ends after waitMs', async () => {
  await make('taken').acquire();
  expect(await make('taken', { waitMs: 0 }).acquire()).toBeNull();
  const started = performance.now();
  await expect(make('taken', { waitMs: 60 }).run(() => 1)).rejects.toMatchObject({ code: 'LOCK_BUSY' });
  expect(performance.now() - started).toBeGreaterThanOrEqual(60);
});

test("a former owner can neither renew nor release its successor's lock", async () => {
  const former = await make('passed', { ttlMs: 30 }).acquire();
  const successor = await make('passed', { waitMs: 50_000 }).acquire();
  expect([await former!.renew(), await former!.release()]).toEqual([false, false]);
  expect(await server.client.pttl('lock:passed')).toBeGreaterThan(30);
  expect([await successor!.renew(), await successor!.release()]).toEqual([true, true]);
});

test('run renews the lock, and aborts its signal when the lock is evicted', () =>
  make('long', { ttlMs: 1_500 }).run(async (signal) => {
    await server.client.pexpire('lock:long', 50_000);
    await expect.poll(() => server.client.pttl('lock:long')).toBeLessThanOrEqual(1_500);
    expect(signal.aborted).toBe(false);
    await server.client.del('lock:long');
    await expect.poll(() => signal.reason?.code).toBe('LOCK_LOST');
  }));

test('run releases the lock when the work fails', async () => {
  await expect(make('failing').run(() => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(await server.client.exists('lock:failing')).toBe(0);
});
