import type { Series } from '@/lib/metrics/types';

export interface Fall {
  from: number;
  to: number;
  since: number;
}

export type Trend = Pick<Series, 't' | 'series' | 'stepMs'>;

/** Smaller changes, and changes seen in fewer lookups, can be chance. */
const LEAST_FALL_POINTS = 10;
const LEAST_LOOKUPS = 300;
const RECENT_POINTS = 3;

interface Point {
  at: number;
  percent: number;
  lookups: number;
}

const lookupsIn = (points: Point[]) => points.reduce((sum, point) => sum + point.lookups, 0);
const meanOf = (points: Point[]) =>
  points.reduce((sum, point) => sum + point.percent * point.lookups, 0) / lookupsIn(points);

/** How far the hit rate now is below its usual level in the series, and since when; null if it is not. */
export function findHitRateFall({ t, series, stepMs }: Trend): Fall | null {
  const points = t.flatMap((at, index) => {
    const [percent, perSec] = [series.hit_percent?.[index], series.lookups_per_sec?.[index]];
    return percent == null || !perSec ? [] : [{ at, percent, lookups: (perSec * stepMs) / 1000 }];
  });
  const recent = points.filter(({ at }) => at >= (t.at(-RECENT_POINTS) ?? 0));
  if (lookupsIn(recent) < LEAST_LOOKUPS) return null;
  const level = meanOf(recent);

  const before = points.slice(
    0,
    points.findLastIndex((point) => point.percent > level + LEAST_FALL_POINTS / 2) + 1,
  );
  if (before.length < RECENT_POINTS || lookupsIn(before) < LEAST_LOOKUPS) return null;
  // The median, so that neither a warm-up nor a short peak passes for the usual level.
  const usual = before.map((point) => point.percent).sort((a, b) => a - b)[Math.floor(before.length / 2)]!;
  if (usual - level < LEAST_FALL_POINTS) return null;

  const after = points.slice(
    points.findLastIndex((point) => point.percent >= usual - (usual - level) / 4) + 1,
  );
  if (!after[0]) return null;
  return { from: usual, to: meanOf(after.slice(-RECENT_POINTS)), since: after[0].at };
}
