import type { Slice } from '@/lib/keyspace/types';
import { parsePairs, toCount, type Info } from '@/lib/redis/info';
import type { NodeLink } from '@/lib/redis/node-link';
import { fingerprint } from './fingerprint';
import { sum } from './tally';
import type { Observation, SampledKey } from './types';

const DEFAULT_EVICTION_SAMPLES = 5;
/** The server sets its LRU clock ten times a second, so on average it is this far behind. */
const CLOCK_LAG_MS = 50;
const SETS = ['set', 'setex', 'psetex', 'getset'];

/** What counts against `maxmemory` whatever the number of keys. */
function fixedBytes(info: Info): number {
  const overhead = ['used_memory_startup', 'mem_clients_normal', 'mem_cluster_links', 'used_memory_scripts'];
  const buffers = ['mem_replication_backlog', 'mem_clients_slaves', 'mem_aof_buffer'];
  const total = (fields: string[]) => sum(fields.map((field) => info.number(field) ?? 0));
  return total(overhead) + Math.max(0, total(buffers) - total(['mem_not_counted_for_evict']));
}

/** What a sample of one node shows. It copies from the slices, which can then be let go. */
export function observe(slices: [Slice, ...Slice[]]): Observation {
  const [{ reply, runId }] = slices;
  const { info, own } = reply;
  const field = (name: string) => info.number(name) ?? 0;
  const sliceEnd = Math.min(...slices.map(({ fraction }) => fraction));
  const keys: SampledKey[] = [];
  let [startedAt, at] = [Infinity, 0];

  for (const { db, fraction, records } of slices) {
    for (const record of records) {
      startedAt = Math.min(startedAt, record.at);
      at = Math.max(at, record.at);
      const { bytes, idleSeconds, ttlMs } = record;
      if (bytes === null || idleSeconds === null) continue;
      const { hash, group } = fingerprint(db, record.key);
      // Databases share one memory, so each must give the same share of its keys. A wider slice is thinned by hash.
      const position = fraction === sliceEnd ? record.position : ((hash * 2 ** 20) % 1) * fraction;
      keys.push({ hash, group, bytes, idleSeconds, position, expiresAt: record.at + (ttlMs ?? Infinity) });
    }
  }
  at ||= slices[0].at;

  const repliedAt = Date.now() - (performance.now() - reply.receivedAt);
  const serverMs = (info.number('server_time_usec') ?? 1000 * repliedAt) / 1000 + at - repliedAt;
  const usedBytes = field('used_memory') - field('mem_not_counted_for_evict');
  return {
    startedAt: Math.min(startedAt, at),
    at,
    sinceTickMs: (serverMs - CLOCK_LAG_MS) % 1000,
    run: runId ?? '',
    countersRun: `${performance.timeOrigin} ${own.losses}`,
    onlyVolatile: info.text('maxmemory_policy') === 'volatile-lru',
    evictionSamples: DEFAULT_EVICTION_SAMPLES,
    limitBytes: field('maxmemory'),
    usedBytes,
    fixedBytes: Math.min(usedBytes, fixedBytes(info)),
    counters: {
      hits: field('keyspace_hits') - own.hits,
      misses: field('keyspace_misses') - own.misses,
      evictions: field('evicted_keys'),
      expirations: field('expired_keys'),
      keys: sum(info.databases()?.map((db) => db.keys) ?? slices.map((slice) => slice.keys)),
      sets: null,
    },
    sliceEnd,
    keys,
  };
}

/** Adds what the sampler does not read. The forecast can do without either, so a refusal is no failure. */
export async function addDetails(observation: Observation, link: NodeLink): Promise<Observation> {
  const [stats, setting] = await Promise.all([
    link.info('commandstats').catch(() => null),
    link.can('config') ? link.call(null, ['CONFIG', 'GET', 'maxmemory-samples']).catch(() => null) : null,
  ]);
  const calls = (name: string) => toCount(parsePairs(stats?.info.text(`cmdstat_${name}`) ?? '').calls) ?? 0;
  const samples = Array.isArray(setting) ? toCount(String(setting[1])) : null;
  return {
    ...observation,
    evictionSamples: Math.min(64, samples || observation.evictionSamples),
    counters: { ...observation.counters, sets: stats ? sum(SETS.map(calls)) : null },
  };
}
