/** Half of the 2 ms that we allow a call, because the cost of a key varies. */
const AIM_MS = 0.9;
const MIN_KEYS = 20;
const MAX_KEYS = 1000;
/** A pipeline is not atomic, so its size bounds the replies that wait, not a stall. */
const PIPELINED_KEYS = 250;

/** How many keys to ask for next, so that a call holds this server for about a millisecond. */
export class BatchSize {
  keys = 64;

  learn(asked: number, busyMs: number, isScript: boolean): void {
    if (!isScript) this.keys = PIPELINED_KEYS;
    else if (asked === this.keys) {
      // Small steps: one slow call says little, and under MATCH the next page may hold many more keys.
      const factor = Math.min(1.15, Math.max(0.8, AIM_MS / busyMs));
      this.keys = Math.round(Math.min(MAX_KEYS, Math.max(MIN_KEYS, asked * factor)));
    }
  }
}
