import type { SampledKey } from './types';

/** Enough noted keys that one of them has been left alone. */
const LOOK_AHEAD = 200;

/**
 * The server's LRU clock at the moment when each key was read. Idle times count whole ticks of that clock, so
 * our own would make an untouched key seem to move by a second. But such a key tells the time: its last use
 * plus its idle time. A key that was used tells an earlier time, so the latest one told is right.
 */
export function readClock(
  keys: SampledKey[],
  notedTicks: (number | undefined)[],
  previous: { tick: number; elapsedMs: number },
): number[] {
  const { tick, elapsedMs } = previous;
  const latest = tick + Math.ceil(elapsedMs / 1000) + 1;
  const told = keys.map(({ idleSeconds }, i) => {
    const time = (notedTicks[i] ?? -Infinity) + idleSeconds;
    return time > latest ? -Infinity : time;
  });
  const start = Math.max(...told.filter(Number.isFinite).slice(0, LOOK_AHEAD));
  // With every key in use, none tells the time.
  let now =
    start >= latest - 3 && start > tick ? start : Math.max(start, tick + Math.floor(elapsedMs / 1000 - 0.2));
  return told.map((time) => (now = Math.max(now, time)));
}
