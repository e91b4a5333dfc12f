import { dropUnheld, noteDepartures, noteFirstSample, noteUses, type Comparison } from './compare';
import { GROUPS } from './fingerprint';
import { Model, type Interval } from './model';
import { createPanel, dropNote, freeRows, grown, MAX_NOTES, type Panel } from './panel';
import { seededRandom } from './random';
import { addTally, emptyTally, REPLICATES, sum, type Tally } from './tally';
import { SIZES, type Observation, type SampledKey } from './types';
import { addToWindow, survivalOf, type Bucket } from './window';

/** A key's places in the server's hash tables, which MEMORY USAGE leaves out. */
const TABLE_BYTES = 16;
const TTL_BYTES = 32;
/** In a slice, a rare giant would stand for many. It counts for at most this share of the slice. */
const MAX_KEY_SHARE = 0.02;
/** How much of the running averages is kept at each sample. */
const KEPT = 7 / 8;

/** All that is known of one node. It is plain data, so that it can be stored. */
export interface Study {
  panel: Panel;
  /** The panel follows the keys before `sliceEnd` whose hash is below `hashLimit`. */
  sliceEnd: number;
  hashLimit: number;
  last: Omit<Observation, 'keys'>;
  /** The server's LRU clock at the start and end of the last sample. */
  firstTick: number;
  tick: number;
  /** The usual time between samples. */
  intervalMs: number | null;
  /** Running sums of the panel's bytes on the server, and of the server's bytes in keys. */
  panelBytes: number;
  dataBytes: number;
  /** When today's limit and policy were first seen. */
  since: number;
  buckets: Bucket[];
  /** Mostly the last eight samples. */
  recent: Tally;
}

const weightOf = (bytes: number, expiresAt: number) =>
  bytes + TABLE_BYTES + (expiresAt < Infinity ? TTL_BYTES : 0);

/** Narrows the panel if the slice has shrunk or the notes are too many, and gives each key a row. */
function admit(study: Study, observation: Observation): { keys: SampledKey[]; rows: number[] } {
  const sliceEnd = Math.min(study.sliceEnd, observation.sliceEnd);
  const isFollowed = (hash: number, position: number) => hash < study.hashLimit && position < sliceEnd;
  const narrowBy = (share: number) => {
    study.panelBytes *= share;
    const { hash, position } = study.panel;
    hash.forEach((value, row) => isFollowed(value, position[row]!) || dropNote(study.panel, row));
  };
  if (sliceEnd < study.sliceEnd) narrowBy(sliceEnd / study.sliceEnd);
  study.sliceEnd = sliceEnd;

  const sampled = new Map<number, SampledKey>();
  for (const key of observation.keys) if (isFollowed(key.hash, key.position)) sampled.set(key.hash, key);
  const rowOf = new Map<number, number>();
  study.panel.hash.forEach((hash, row) => sampled.has(hash) && rowOf.set(hash, row));

  let free = freeRows(study.panel);
  const lacking = sampled.size - rowOf.size - free.length;
  if (study.panel.hash.length + lacking > MAX_NOTES) {
    study.hashLimit /= 2;
    narrowBy(0.5);
    return admit(study, observation);
  }
  if (lacking > 0) free = freeRows((study.panel = grown(study.panel, lacking)));

  const keys = [...sampled.values()];
  const rows = keys.map(({ hash, group, position }) => {
    const row = rowOf.get(hash) ?? free.pop()!;
    study.panel.hash[row] = hash;
    study.panel.group[row] = group;
    study.panel.position[row] = position;
    return row;
  });
  return { keys, rows };
}

function begin(observation: Observation): Study {
  const { keys: _, ...last } = observation;
  const study: Study = {
    panel: createPanel(),
    sliceEnd: observation.sliceEnd,
    hashLimit: 1,
    last,
    firstTick: 0,
    tick: 0,
    intervalMs: null,
    panelBytes: 0,
    dataBytes: 0,
    since: observation.at,
    buckets: [],
    recent: emptyTally(),
  };
  const { keys, rows } = admit(study, observation);
  noteFirstSample(study.panel, keys, rows, observation.at);
  return study;
}

function canContinue(study: Study, { run, at, sliceEnd }: Observation): boolean {
  const gapMs = at - study.last.at;
  // After a long blackout the models hold keys that every real cache would have dropped.
  const isBlackout =
    gapMs > 5 * (study.intervalMs ?? Infinity) && gapMs > 6000 * (survivalOf(study.recent) ?? Infinity);
  // The panel cannot widen, since it has no notes beyond its end. It starts again once it is far too narrow.
  return run === study.last.run && gapMs > 0 && !isBlackout && sliceEnd < 4 * study.sliceEnd;
}

/** Runs the interval through a model of each size, and counts their misses. */
function runModels(study: Study, comparison: Comparison): void {
  const { panel, observation, previous, rows, scale, tally, random } = comparison;
  const { limitBytes, fixedBytes, usedBytes, onlyVolatile, evictionSamples, at } = observation;
  const ticks = panel.tick.slice();
  const { uses, firstTick, tick } = noteUses(comparison);
  Object.assign(study, { firstTick, tick });

  const uncapped = panel.bytes.map((bytes, row) => weightOf(bytes, panel.expiresAt[row]!));
  const heaviest = scale > 1.5 ? MAX_KEY_SHARE * sum(rows.map((row) => uncapped[row]!)) : Infinity;
  const weights = uncapped.map((weight) => Math.min(weight, heaviest));
  // A full server's ratio is averaged, as the slice's share wavers. One with room must fit its model exactly.
  const kept = observation.counters.evictions > previous.evictions ? KEPT : 0;
  study.panelBytes = kept * study.panelBytes + sum(rows.map((row) => weights[row]!));
  study.dataBytes = kept * study.dataBytes + Math.max(1, usedBytes - fixedBytes);
  const capacityAt = (factor: number) =>
    ((factor * limitBytes - fixedBytes) * study.panelBytes) / study.dataBytes;

  const usedRows = new Set(uses.map(({ row }) => row));
  tally.sums.turnover = sum([...usedRows].map((row) => weights[row]!)) / Math.max(1, capacityAt(1));

  const interval: Interval = {
    from: previous.at,
    to: at,
    uses,
    ticks,
    weights,
    scale,
    onlyVolatile,
    evictionSamples,
  };
  SIZES.forEach((factor, size) => {
    const model = new Model(panel, panel.heldUntil[size]!, capacityAt(factor), interval, random);
    const before = model.keys;
    model.run(tick, (row) => {
      tally.modelMisses[size * GROUPS + panel.group[row]!]! += scale;
      tally.replicateMisses[size * REPLICATES + (Math.floor(panel.hash[row]! * 2 ** 40) % REPLICATES)]! +=
        scale;
    });
    tally.growth[size] = model.evictions > 0 ? 0 : scale * (model.keys - before);
    tally.overflows[size] = Number(!model.fits);
  });
}

/** Adds what INFO counted. False if its counters do not continue the last ones. */
function addCounters(tally: Tally, before: Study['last'], after: Observation): boolean {
  const [from, to] = [before.counters, after.counters];
  const { sums } = tally;
  sums.samples = 1;
  sums.seconds = (after.at - before.at) / 1000;
  sums.squaredSeconds = sums.seconds ** 2;
  sums.keys = to.keys;
  sums.hits = to.hits - from.hits;
  sums.misses = to.misses - from.misses;
  sums.evictions = to.evictions - from.evictions;
  sums.inserts += sums.evictions + to.expirations - from.expirations + to.keys - from.keys;
  sums.overwrites = to.sets === null || from.sets === null ? 0 : to.sets - from.sets - sums.inserts;
  return before.countersRun === after.countersRun && Math.min(sums.hits, sums.misses, sums.evictions) >= 0;
}

/** Takes in one sample. The study that is passed in is changed, unless the sample calls for a new one. */
export function learn(study: Study | null, observation: Observation): Study {
  if (!study || !canContinue(study, observation)) return begin(observation);
  const { last, recent } = study;
  const { keys: _, ...latest } = observation;
  const { keys, rows } = admit(study, observation);
  const tally = emptyTally();
  const scale = keys.length > 0 ? Math.max(1, observation.counters.keys / keys.length) : 1;
  const comparison: Comparison = {
    panel: study.panel,
    observation,
    keys,
    rows,
    previous: {
      at: last.at,
      firstTick: study.firstTick,
      tick: study.tick,
      spanMs: last.at - last.startedAt,
      evictions: last.counters.evictions,
    },
    scale,
    renewShares: Array.from(
      recent.rewrites,
      (rewrites, group) => rewrites / (recent.loneReuses[group]! || 1),
    ),
    tally,
    random: seededRandom(observation.at),
  };
  tally.sums.scale = scale;
  noteDepartures(comparison);
  runModels(study, comparison);
  dropUnheld(study.panel);

  const intervalMs = observation.at - last.at;
  const isGap = intervalMs > 5 * (study.intervalMs ?? Infinity);
  // A sample on demand shortens one interval, which must not make the next look like a gap.
  study.intervalMs = Math.max(intervalMs, KEPT * (study.intervalMs ?? 0));
  study.last = latest;
  if (last.limitBytes !== latest.limitBytes || last.onlyVolatile !== latest.onlyVolatile) {
    Object.assign(study, { since: observation.at, buckets: [], recent: emptyTally() });
  } else if (addCounters(tally, last, observation) && !isGap) {
    addTally(recent, tally, KEPT);
    study.buckets = addToWindow(study, { from: last.at, to: observation.at, tally });
  }
  return study;
}
