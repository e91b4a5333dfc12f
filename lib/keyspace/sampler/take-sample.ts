import type { JobContext } from '@/lib/jobs/types';
import { scansBySlot } from '@/lib/keyspace/cursor';
import { databasesOf, onPrimaries } from '@/lib/keyspace/primaries';
import { KeyReader, type Page } from '@/lib/keyspace/reader';
import { ReportBuilder } from '@/lib/keyspace/report/builder';
import { roomForKeys } from '@/lib/keyspace/report/memory';
import type { Sample, SampledKey, Slice } from '@/lib/keyspace/types';
import type { NodeLink } from '@/lib/redis/node-link';
import type { RedisTarget } from '@/lib/redis/target';
import { plannedKeys, planNode, SIZES } from './plan';
import { readSlice } from './slice';
import { mapSlots, splitBySlot } from './slots';
import type { Giants } from './walk';
import { weigh } from './weigh';

/** A sample is short, and should describe one moment. */
export const SAMPLE_SHARE = 0.5;

export interface SampleOptions {
  size?: number;
  /** The stable fraction of each node, by address. It is brought up to date. */
  fractions?: Map<string, number>;
  giants?: Giants;
  earlierPatterns?: string[];
  /** Called as soon as a node has been read. */
  onSlices?(slices: Slice[]): void;
}

export interface Cost {
  /** Of the busiest node. */
  serverMs: number;
  /** Our own processor time, roughly. */
  ownMs: number;
}

/** What a round trip and a record cost this process. A pipeline's time is nearly all ours. */
export const ownCostMs = (link: NodeLink, busyMs: number, records = 0) =>
  link.can('scripts') ? 0.4 + 0.002 * records : busyMs;

async function sampleNode(
  redis: RedisTarget,
  link: NodeLink,
  context: JobContext,
  options: SampleOptions,
  onPlanned: (keys: number) => void,
) {
  const { size = SIZES[0], fractions, giants } = options;
  const node = link.address;
  await link.probe();
  const reply = await link.info();
  const previousFraction = fractions?.get(node) ?? null;
  const share = size / redis.primaries().length;
  const { stableFraction, databases } = planNode(
    await databasesOf(link, reply.info),
    share,
    previousFraction,
  );
  onPlanned(plannedKeys({ stableFraction, databases }));
  const result = {
    info: reply.info,
    records: [] as SampledKey[],
    refused: 0,
    isWhole: true,
    serverMs: 0,
    ownMs: 0,
  };
  const rest = (busyMs: number, records = 0) => {
    result.serverMs += busyMs;
    result.ownMs += ownCostMs(link, busyMs, records);
    return context.pace(link, busyMs);
  };
  const paced = async (reading: Promise<Page>) => {
    const page = await reading;
    context.advance(page.records.length);
    await rest(page.busyMs, page.records.length);
    return page;
  };

  const slices: Slice[] = [];
  const runId = reply.info.text('run_id');
  for (const { db, keys, fraction } of databases) {
    const reader = await KeyReader.open(link, db);
    const slots = stableFraction < 1 && scansBySlot(link) ? await mapSlots(redis, link, keys, rest) : null;
    const counts = { shown: 0, refused: 0 };
    const scan = async (cursor: string, atMost: number) => {
      const page = await paced(reader.scan(cursor, {}, atMost));
      counts.shown += page.records.length;
      counts.refused += page.refused;
      return page;
    };
    const slice = await readSlice(scan, { keys, fraction, stableFraction }, slots);
    const isWhole = fraction === 1;
    const stratum = {
      node,
      db,
      keys: counts.refused > 0 ? (keys * counts.shown) / (counts.shown + counts.refused) : keys,
      isWhole,
      slice,
      giants:
        isWhole || !giants ? [] : await giants.reread({ node, db }, (names) => paced(reader.read(names))),
    };
    const strata = slots ? splitBySlot(stratum, slots, fraction) : [stratum];
    result.records = result.records.concat(...strata.map((one) => weigh(one, roomForKeys([reply.info]))));
    result.refused += counts.refused;
    result.isWhole &&= isWhole;
    const records = slice.filter(({ position }) => position < stableFraction);
    const facts = { target: redis.config.name, node, db, at: Date.now(), runId, keys, reply };
    slices.push({ ...facts, fraction: stableFraction, previousFraction, records });
  }
  fractions?.set(node, stableFraction);
  const startedAt = performance.now();
  if (slices.length > 0) options.onSlices?.(slices);
  result.ownMs += performance.now() - startedAt;
  return result;
}

/** Reads a slice of every database on every primary, and estimates the whole keyspace from them. */
export async function takeSample(
  redis: RedisTarget,
  context: JobContext,
  options: SampleOptions = {},
): Promise<Sample & { cost: Cost }> {
  const builder = new ReportBuilder(Date.now(), options.earlierPatterns);
  let planned = 0;
  const { results, missing } = await onPrimaries(redis, (link) =>
    sampleNode(redis, link, context, options, (keys) => context.setTotal((planned += keys))),
  );
  context.signal.throwIfAborted();

  const startedAt = performance.now();
  const records = results.flatMap((result) => result.records);
  for (const record of records) builder.add(record, record, record.weight);
  const exact = missing.length === 0 && results.every(({ isWhole }) => isWhole);
  const now = Date.now();
  const report = builder.finish({
    source: 'sample',
    exact,
    walk: exact
      ? { complete: true, percent: null, at: now }
      : (options.giants?.state() ?? { complete: false, percent: null, at: null }),
    infos: results.map(({ info }) => info),
    missing,
    refusedKeys: results.reduce((sum, { refused }) => sum + refused, 0),
    now,
  });
  const cost = {
    serverMs: Math.max(...results.map(({ serverMs }) => serverMs)),
    ownMs: results.reduce((sum, { ownMs }) => sum + ownMs, performance.now() - startedAt),
  };
  return { report, records: records.filter(({ weight }) => weight > 0), cost };
}
