import type { Redis } from 'ioredis';
import type { ConfigInput } from '@/lib/config/schema';
import { targetFromUrl } from '@/lib/config/url-target';
import { Job } from '@/lib/jobs/job';
import type { JobContext } from '@/lib/jobs/types';
import type { KeyspaceReport } from '@/lib/keyspace/types';
import { RedisTarget } from '@/lib/redis/target';
import { started } from './cleanup';
import { startTestRuntime } from './runtime';

/** Writes `count` strings, with `#` in the name replaced by each number. On a cluster node, only those that it owns. */
export async function fill(client: Redis, name: string, count: number, { bytes = 10, ttlSeconds = 0 } = {}) {
  const script = `
    local value = string.rep('v', ARGV[3])
    for i = 1, tonumber(ARGV[2]) do
      local key = string.gsub(ARGV[1], '#', i)
      if ARGV[4] == '0' then redis.pcall('SET', key, value) else redis.pcall('SET', key, value, 'EX', ARGV[4]) end
    end`;
  await client.eval(script, 0, name, count, bytes, ttlSeconds);
}

export async function openTarget(url: string): Promise<RedisTarget> {
  const redis = await RedisTarget.open(targetFromUrl(url));
  await started({ stop: () => redis.close() });
  return redis;
}

export const unpaced = <T>(work: (context: JobContext) => Promise<T>) =>
  new Job({ kind: 'test', target: 'test', share: 1 }, work).wait();

/** A runtime that watches `url` as the target `t`. */
export async function watch(url: string, config: ConfigInput = {}) {
  const app = await started(startTestRuntime({ targets: [{ name: 't', url }], ...config }));
  await app.untilTarget('t');
  return app;
}

export const keysByPattern = ({ patterns }: Pick<KeyspaceReport, 'patterns'>) =>
  Object.fromEntries(patterns.map(({ pattern, keys }) => [pattern, keys]));
