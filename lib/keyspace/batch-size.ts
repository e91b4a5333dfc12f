/** Well under the 2 ms that we allow a call, because the cost of a key varies. */
const AIM_MS = 1.2;
const MIN_KEYS = 20;
/** A pipeline is not atomic, so its size bounds the replies that wait, not a stall. */
const PIPELINED_KEYS = 250;

/** How many keys to ask for next, so that a call holds this server for about a millisecond. */
export class BatchSize {
  constructor(
    private readonly maxKeys: number,
    public keys = 64,
  ) {}

  learn(asked: number, busyMs: number, isScript: boolean): void {
    if (!isScript) this.keys = PIPELINED_KEYS;
    else if (asked === this.keys) {
      // Small steps near the aim: one slow call says little, and under MATCH the next page may hold many more keys.
      const ratio = AIM_MS / busyMs;
      const factor = ratio > 2 ? 1.7 : ratio < 0.3 ? 0.5 : Math.min(1.15, Math.max(0.8, ratio));
      this.keys = Math.round(Math.min(this.maxKeys, Math.max(MIN_KEYS, asked * factor)));
    }
  }
}
