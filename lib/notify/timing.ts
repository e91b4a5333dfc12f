export const RETRY_FOR_MS = 24 * 3_600_000;
const MAX_BACKOFF_MS = 60_000;

/** Doubles from a second to a minute. `random`, from 0 to 1, takes off up to half. */
export function backoffMs(failures: number, random: number): number {
  return Math.min(MAX_BACKOFF_MS, 1000 * 2 ** (failures - 1)) * (1 - random / 2);
}

/** A token bucket, kept as the time at which it is full again. */
export class Pacer {
  private fullAt = 0;

  constructor(private readonly pace = { burst: 1, everyMs: 0 }) {}

  /** Never more than one step away, even if the clock has been set back. */
  readyAt(now: number): number {
    const { burst, everyMs } = this.pace;
    return everyMs === 0 ? 0 : Math.min(now + everyMs, this.fullAt - (burst - 1) * everyMs);
  }

  spend(now: number): void {
    const { burst, everyMs } = this.pace;
    this.fullAt = Math.min(Math.max(this.fullAt, now), now + burst * everyMs) + everyMs;
  }
}
