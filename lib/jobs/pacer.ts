import { setTimeout as sleep } from 'node:timers/promises';

/** Shorter rests are saved up, because a timer cannot keep them. */
const MIN_REST_MS = 2;
/** This much of a late timer or a round trip counts as rest, or work would get well under its share. */
const CREDIT_MS = 10;

/** Keeps the use of one resource, such as a server's time, to a share. Those who share a pacer queue behind each other. */
export class Pacer {
  private readyAt = 0;

  /** Books work that has just ended, and gives the rest that is due. `share` is from 0 to 1; 1 never rests. */
  book(busyMs: number, share: number, now: number): number {
    if (share >= 1) return 0;
    const startedAt = now - busyMs;
    this.readyAt = (startedAt - this.readyAt <= CREDIT_MS ? this.readyAt : startedAt) + busyMs / share;
    return Math.max(0, this.readyAt - now);
  }

  async rest(busyMs: number, share: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const restMs = this.book(busyMs, share, performance.now());
    if (restMs >= MIN_REST_MS) await sleep(restMs, null, { signal });
  }
}

/** A pacer for each node, made when first needed. */
export class NodePacers {
  private readonly pacers = new WeakMap<object, Pacer>();

  of(node: object): Pacer {
    let pacer = this.pacers.get(node);
    if (!pacer) this.pacers.set(node, (pacer = new Pacer()));
    return pacer;
  }
}
