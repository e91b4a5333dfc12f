import type { JobContext } from '@/lib/jobs/types';
import type { RedisTarget } from '@/lib/redis/target';
import { databasesOf, onPrimaries } from './primaries';
import { ReportBuilder } from './report/builder';
import { scanKeys } from './scan-keys';

/** Past this many keys, a part of them gives the same picture of idle times. */
const ALL_IDLE_TIMES = 200_000;
const USAGE_EVERY = 7;

/** Reads every key of every database on every primary. Gives the report, and the biggest keys for the sampler. */
export async function scanEverything(redis: RedisTarget, context: JobContext, { unpaced = false } = {}) {
  const builder = new ReportBuilder(Date.now());
  let total = 0;
  let refusedKeys = 0;
  const { results: infos, missing } = await onPrimaries(redis, async (link) => {
    await link.probe();
    const { info } = await link.info();
    const databases = await databasesOf(link, info);
    context.setTotal((total += databases.reduce((sum, { keys }) => sum + keys, 0)));
    // Only Redis and Valkey are known to take a cursor that they did not give out.
    const inHalves = unpaced && ['Redis', 'Valkey'].includes(info.server.product) && link.can('scripts');
    for (const { db, keys } of databases) {
      const usageEvery = keys > ALL_IDLE_TIMES && link.can('scripts') ? USAGE_EVERY : 1;
      const place = { node: link.address, db };
      for await (const { records, refused } of scanKeys(link, db, context, {}, { inHalves, usageEvery })) {
        for (const record of records) builder.add(record, place, 1, usageEvery);
        refusedKeys += refused;
        context.advance(records.length + refused);
      }
    }
    return info;
  });
  context.signal.throwIfAborted();
  const now = Date.now();
  const exact = missing.length === 0;
  const walk = { complete: exact, percent: null, at: exact ? now : null };
  const report = builder.finish({ source: 'scan', exact, walk, infos, missing, refusedKeys, now });
  return { report, giants: builder.largest.items };
}
