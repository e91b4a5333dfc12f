/** Less than this is drift, or the time between reading the two clocks. */
const JUMP_MS = 2000;
const DOUBTED_MS = 86_400_000;

/** The time of day less the monotonic clock, as far as it is believed; and since when it has been more. */
let trusted = { offsetMs: performance.timeOrigin, aheadSince: Infinity };

/** The time to delete by. A clock that is set forward is believed only after a day, so a slip makes nothing look old. */
export function retentionNow(): number {
  const [now, elapsedMs] = [Date.now(), performance.now()];
  const isAhead = now - elapsedMs - trusted.offsetMs > JUMP_MS;
  trusted.aheadSince = isAhead ? Math.min(trusted.aheadSince, elapsedMs) : Infinity;
  if (elapsedMs - trusted.aheadSince > DOUBTED_MS)
    trusted = { offsetMs: now - elapsedMs, aheadSince: Infinity };
  return Math.min(now, Math.round(trusted.offsetMs + elapsedMs));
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
