import type { Points, Threshold } from '@/components/charts/types';

/** Thresholds on the share of the limit, in bytes. They start where the latest limit does: before, they were wrong. */
export function limitThresholds(
  percents: readonly Threshold[],
  t: readonly number[],
  limits: Points,
): Threshold[] {
  const latest = limits.findLast((limit) => limit !== null);
  if (!latest) return [];
  const from = t[limits.findLastIndex((limit) => limit !== null && limit !== latest) + 1];
  return percents.map((line) => ({ ...line, value: (line.value * latest) / 100, from }));
}
