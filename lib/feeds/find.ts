import { compilePattern } from '@/lib/keyspace/patterns/match';
import { scanKeys } from '@/lib/keyspace/scan-keys';
import type { KeyRecord } from '@/lib/keyspace/types';
import type { RedisCommand } from '@/lib/redis/ledger';
import type { NodeLink } from '@/lib/redis/node-link';
import { AppError } from '@/lib/support/errors';
import type { Place } from './each-key';

/** What is known of a feed without touching it. */
export type Found = Pick<KeyRecord, 'key' | 'bytes' | 'ttlMs'> & Partial<Pick<KeyRecord, 'idleSeconds'>>;

const GROUP = 500;

/** The sorted sets that match a pattern on these nodes, some hundreds of one node at a time. */
export async function* findFeeds(place: Place, pattern: string, links: NodeLink[]): AsyncGenerator<Found[]> {
  const { glob, matches } = compilePattern(pattern);
  const { pace = async () => {} } = place;
  for (const link of links) {
    let group: Found[] = [];
    for await (const { records } of scanKeys(link, place.db, { pace }, { match: glob, type: 'zset' })) {
      group.push(...records.filter(({ key }) => matches(key)));
      if (group.length < GROUP) continue;
      yield group;
      group = [];
    }
    if (group.length > 0) yield group;
  }
}

export const noSuchFeed = () =>
  new AppError('not_found', 'There is no such feed. It may have expired, or been evicted or deleted.');

export function findFeed({ redis, db }: Place, key: Buffer): Promise<Found> {
  return redis.withKey(key, async (link, options) => {
    const call = (...command: RedisCommand) => link.call(db, command, options);
    const type = String(await call('TYPE', key));
    if (type === 'none') throw noSuchFeed();
    if (type !== 'zset')
      throw new AppError('refused', `This key is a ${type}. Only a sorted set can be a feed.`);
    const ttlMs = (await call('PTTL', key)) as number;
    const bytes = link.refusals.memory ? null : ((await call('MEMORY', 'USAGE', key)) as number | null);
    return { key, bytes, ttlMs: ttlMs < 0 ? null : ttlMs };
  });
}
