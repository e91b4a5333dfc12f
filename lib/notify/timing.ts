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

  get readyAt(): number {
    const { burst, everyMs } = this.pace;
    return this.fullAt - (burst - 1) * everyMs;
  }

  /** A test is sent past the queue; many of them hold the queue back by one step at most. */
  spend(now: number): void {
    const { burst, everyMs } = this.pace;
    this.fullAt = Math.min(Math.max(this.fullAt, now), now + (burst - 1) * everyMs) + everyMs;
  }
}
