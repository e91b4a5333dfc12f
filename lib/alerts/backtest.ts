import type { MetricName } from '@/lib/metrics/catalogue';
import type { Series, SeriesQuery } from '@/lib/metrics/types';
import type { BoundRule } from './bind';
import { judge, type Observation } from './judge';
import { step, type Progress } from './state';
import type { Backtest } from './types';

const LISTED_FIRINGS = 200;
/** Reading history is the cost of a backtest, so only this many of the newest polls are read one by one. */
const RAW_POLLS = 8640;
const RAW_KEPT_MS = 23 * 3_600_000;
const MAX_POINTS = 20_500;

type Replay = Omit<Backtest, 'from' | 'to'>;

/** Runs the live state machine over stretches of history, oldest first. */
export function replay(rule: BoundRule, stretches: Series[], pollMs: number): Replay {
  const firings: Backtest['firings'] = [];
  let progress = null as Progress | null;
  let dataFrom: number | null = null;
  let coarse: Backtest['coarse'] = null;
  let lastAt = -Infinity;

  const advance = (observation: Observation, at: number) => {
    const wasFiring = progress?.phase === 'firing';
    progress = step(progress, judge(rule, observation), at, rule);
    if (wasFiring && !progress) firings.at(-1)!.to = at;
    if (!wasFiring && progress?.phase === 'firing') firings.push({ from: at, to: null });
    lastAt = at;
  };

  for (const { t, stepMs, series, min, max, partial } of stretches) {
    const isRolledUp = stepMs > pollMs;
    // With no hold, one poll is enough to fire, and a rolled-up point keeps its worst poll.
    const peaks = rule.direction === 'above' ? max : min;
    const column = (rule.forMs === 0 ? peaks : series)[rule.metric];
    const guard = rule.onlyIf?.metric;
    // A query marks the gaps inside it, but not one that lies before its first point.
    if ((t[0] ?? 0) - lastAt > 2.5 * stepMs) advance({ values: {}, isDown: false, partial: false }, lastAt);

    t.forEach((at, i) => {
      const up = series.up?.[i] ?? null;
      const values = { up, ...(guard && { [guard]: series[guard]?.[i] }), [rule.metric]: column?.[i] };
      const observation = { values, isDown: up === 0, partial: partial[i] ?? false };
      advance(observation, Math.max(at, lastAt));
      if (column?.[i] == null) return;
      dataFrom ??= at;
      if (!isRolledUp) return;
      // The point stands for its first poll and its last.
      advance(observation, Math.max(at + stepMs - pollMs, lastAt));
      if (stepMs > rule.forMs) coarse = { stepMs: Math.max(stepMs, coarse?.stepMs ?? 0), until: at + stepMs };
    });
  }

  return {
    dataFrom,
    threshold: rule.threshold,
    recoverAt: rule.recoverAt,
    count: firings.length,
    firingMs: firings.reduce((sum, { from, to }) => sum + (to ?? lastAt) - from, 0),
    firings: firings.slice(-LISTED_FIRINGS),
    coarse,
  };
}

export interface BacktestRange {
  target: string;
  from: number;
  to: number;
  pollMs: number;
}

/** How often a rule would have fired: on single polls for the newest part, and on rollups before that. */
export function backtest(
  rule: BoundRule,
  range: BacktestRange,
  query: (query: SeriesQuery) => Series,
): Backtest {
  const { target, from, to, pollMs } = range;
  const metrics: MetricName[] = ['up', rule.metric, ...(rule.onlyIf ? [rule.onlyIf.metric] : [])];
  const read = (start: number, end: number, points: number) =>
    query({ target, metrics, from: start, to: end, points });

  // On the hour, so that no rollup lies across the seam.
  const seam = Math.floor((to - Math.min(RAW_KEPT_MS, RAW_POLLS * pollMs)) / 3_600_000) * 3_600_000;
  const older =
    from < seam ? [read(from, seam - 1, Math.min(MAX_POINTS, Math.ceil((seam - from) / 60_000) + 3))] : [];
  return { from, to, ...replay(rule, [...older, read(Math.max(from, seam), to, MAX_POINTS)], pollMs) };
}
