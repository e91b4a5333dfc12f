import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Attempt } from './fail-open';
import type { leases } from './lease';

export interface Loaded {
  text: string;
  /** The key was set or deleted while it loaded, so this text may be out of date. */
  overtaken: boolean;
}

interface Loading {
  leases: ReturnType<typeof leases>;
  leaseMs: number;
  waitMs: number;
  attempt: Attempt;
  ttlOf(text: string): number;
}

/** Loads each key in one process at a time; the others wait for its result to appear in Redis. */
export async function loadOnce(
  { leases, leaseMs, waitMs, attempt, ttlOf }: Loading,
  keys: string[],
  load: (keys: string[]) => Promise<string[]>,
): Promise<Map<string, Loaded>> {
  const token = randomUUID();
  const results = new Map<string, Loaded>();

  async function loadAndStore(mine: string[]) {
    const renew = () => mine.forEach((key) => attempt(key, () => leases.renew(key, token)).catch(() => {}));
    const renewal = setInterval(renew, leaseMs / 3).unref();
    let texts: string[];
    try {
      texts = await load(mine);
    } catch (error) {
      await Promise.allSettled(mine.map((key) => attempt(key, () => leases.fill(key, token, '', 0))));
      throw error;
    } finally {
      clearInterval(renewal);
    }
    const store = async (key: string, text: string) => {
      const stored = await attempt(key, () => leases.fill(key, token, text, ttlOf(text)));
      results.set(key, { text, overtaken: stored === false });
    };
    await Promise.all(mine.map((key, i) => store(key, texts[i]!)));
  }

  const deadline = performance.now() + waitMs;
  // No lease is held during a pause, so two batches that overlap cannot wait for each other.
  for (let waiting = keys, pauseMs = 4; ; pauseMs = Math.min(2 * pauseMs, 50)) {
    const overdue = performance.now() >= deadline;
    const claims = await Promise.all(
      waiting.map((key) => attempt(key, () => leases.claim(key, token, overdue))),
    );
    const mine: string[] = [];
    for (const [i, key] of waiting.entries()) {
      const claim = claims[i] ?? 'load';
      if (claim === 'load') mine.push(key);
      else if (claim !== 'wait') results.set(key, { text: claim.text, overtaken: false });
    }
    if (mine.length > 0) await loadAndStore(mine);
    waiting = waiting.filter((key) => !results.has(key));
    if (waiting.length === 0) return results;
    await sleep(pauseMs * (0.5 + Math.random()));
  }
}
