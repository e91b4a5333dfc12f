// One process of an application that uses the kit. It says "ready", does its job when told to, and sends the result.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { cache, lock } from '@/lib/cache/index';

const [url, job, key] = process.argv.slice(2) as [string, keyof typeof JOBS, string];
const redis = new Redis(url);
const values = cache<number>(redis, {
  ttlMs: 60_000,
  leaseMs: job === 'miss' ? 10_000 : 300,
  timeoutMs: 30_000,
});

const JOBS = {
  /** Counts its loads in `<key>:loads`. No load ends before all four processes have missed. */
  async miss() {
    async function load() {
      await redis.incr(`${key}:loads`);
      while (Number(await redis.get(`${key}:missed`)) < 4) await sleep(5);
      return process.pid;
    }
    const reads = Promise.all(Array.from({ length: 250 }, () => values.getOrLoad(key, load)));
    await redis.incr(`${key}:missed`);
    return reads;
  },
  /** Answers once it holds both a lock and a loader's lease, and then keeps them. */
  hang: () =>
    new Promise((holding) => {
      const forever = () => new Promise<never>(() => holding(true));
      void lock(redis, key, { ttlMs: 300 }).run(() => values.getOrLoad(key, forever));
    }),
};

process.on('disconnect', () => process.exit());
await redis.ping();
process.send?.('ready');
await once(process, 'message');
process.send?.(await JOBS[job]());
