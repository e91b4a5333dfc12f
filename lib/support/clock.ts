/** Less than this is drift, or the time between reading the two clocks. */
const JUMP_MS = 2000;

/**
 * The time to delete by. It is never ahead of the time at the start plus the time that has really passed, so a clock
 * that is set forward makes nothing look old.
 */
export function retentionNow(): number {
  return Math.min(Date.now(), Math.round(performance.timeOrigin + performance.now()));
}

/** Returns a function that says how far the time of day has jumped since it was last called; mostly 0. */
export function watchClock(): () => number {
  const offsetMs = () => Date.now() - performance.now();
  let known = offsetMs();
  return () => {
    const jumpMs = offsetMs() - known;
    known += jumpMs;
    return Math.abs(jumpMs) < JUMP_MS ? 0 : Math.round(jumpMs);
  };
}
