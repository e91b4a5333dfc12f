import type { Points, TimeSpan } from './types';

/** Where the plot lies inside a time chart, in pixels. The overlay relies on these being fixed. */
export const PLOT = { left: 62, right: 8, top: 12, bottom: 24 };

/** The index of the time nearest to `at` in ascending times; -1 if there are none. */
export function nearestIndex(t: readonly number[], at: number): number {
  const after = t.findIndex((time) => time >= at);
  if (after === -1) return t.length - 1;
  return after > 0 && at - t[after - 1]! < t[after]! - at ? after - 1 : after;
}

/** A value with a gap on both sides, which a line alone would not show. */
export function isIsolated(values: Points, index: number): boolean {
  return values[index] != null && values[index - 1] == null && values[index + 1] == null;
}

/** The stretches in which a flag is set, each reaching to the points beside it. */
export function flaggedSpans(t: readonly number[], flags: readonly boolean[]): TimeSpan[] {
  const spans: TimeSpan[] = [];
  t.forEach((at, index) => {
    if (!flags[index]) return;
    if (!flags[index - 1]) spans.push({ from: t[index - 1] ?? at, to: at });
    spans.at(-1)!.to = t[index + 1] ?? at;
  });
  return spans;
}

export function highestOf(values: Points): number {
  return values.reduce<number>((highest, value) => Math.max(highest, value ?? 0), 0);
}

/** Where a key takes a cursor among `count` points, or undefined if it is not one that moves it. */
export function indexAfterKey(key: string, here: number, count: number): number | undefined {
  const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity };
  const step = (steps as Record<string, number>)[key];
  return step === undefined ? undefined : Math.min(count - 1, Math.max(0, here + step));
}
