import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createDatabase } from './database';
import { drive } from './traffic';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('streams run at their rates, and a failure stops none', async () => {
  const [fast, slow, onError] = [vi.fn(async () => {}), vi.fn(() => Promise.reject('no')), vi.fn()];
  const stop = drive(
    [
      { perSec: 250, run: fast },
      { perSec: 0.5, run: slow },
    ],
    onError,
  );
  await vi.advanceTimersByTimeAsync(9_000);
  await stop();
  await vi.advanceTimersByTimeAsync(9_000);
  expect([fast, slow, onError].map(({ mock }) => mock.calls.length)).toEqual([2_251, 5, 5]);
});

test('requests do not pile up behind a stall, nor rush in after it', async () => {
  let resume = () => {};
  const stall = new Promise<void>((resolve) => (resume = resolve));
  const run = vi.fn(() => stall);
  const stop = drive([{ perSec: 100, run }], () => {});
  await vi.advanceTimersByTimeAsync(60_000);
  expect(run).toHaveBeenCalledTimes(100);
  resume();
  await vi.advanceTimersByTimeAsync(100);
  expect(run).toHaveBeenCalledTimes(110);
  await stop();
});

test('the database reports whole seconds, idle ones as zero, for a bounded time', async () => {
  vi.setSystemTime(500);
  const database = createDatabase();
  for (const at of [600, 1_100, 1_900, 3_100]) {
    vi.setSystemTime(at);
    await database.query(() => null);
  }
  expect(database.history()).toEqual([
    { t: 1_000, queries: 2 },
    { t: 2_000, queries: 0 },
  ]);
  vi.setSystemTime(3_600_000);
  expect(database.history()).toHaveLength(90);
});
