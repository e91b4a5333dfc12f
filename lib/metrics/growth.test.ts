import { expect, test } from 'vitest';
import { extendTrend, NOT_GROWING_SECONDS, secondsUntilFull, type Trend } from './growth';

const LIMIT = 1e9;

/** Polls every five seconds, and answers at the last. */
function after(seconds: number, bytesAt: (second: number) => number) {
  let trend: Trend | null = null;
  for (let second = 0; second <= seconds; second += 5) trend = extendTrend(trend, bytesAt(second), 5);
  return secondsUntilFull(trend!, bytesAt(seconds), LIMIT);
}

test('steady growth gives the time left', () => {
  expect(after(100, (second) => 1e8 + 1e6 * second)).toBeCloseTo(800);
});

test('slow growth is found under noise', () => {
  const seconds = after(40_000, (second) => 1e8 + 1000 * second + 2e6 * Math.sin(second));
  expect(seconds! / 860_000).toBeCloseTo(1, 1);
});

test('a leak after a quiet day is seen within minutes', () => {
  const seconds = after(86_700, (second) => 1e8 + 1e6 * Math.max(0, second - 86_400));
  expect(seconds).toBeGreaterThan(550);
  expect(seconds).toBeLessThan(700);
});

test.each<[string, (second: number) => number]>([
  ['flat', () => 1e8],
  ['noisy', (second) => 1e8 + 1e7 * Math.sin(second)],
  ['shrinking', (second) => 9e8 - 1000 * second],
  ['stepped up once', (second) => (second < 1800 ? 1e8 : 5e8)],
])('memory that is %s is not growing', (_, bytesAt) => {
  for (const seconds of [1800, 1860, 3600]) expect(after(seconds, bytesAt)).toBe(NOT_GROWING_SECONDS);
});

test('it is unknown at first, and 0 at the limit', () => {
  expect(after(10, (second) => 1e6 * second)).toBeNull();
  expect(after(0, () => 0.995 * LIMIT)).toBe(0);
});
