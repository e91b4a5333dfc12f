import slotOf from 'cluster-key-slot';
import { prefixOf, within, type Client } from './client';

/** Runs a Redis call about `key`. Undefined means that it failed, and the caller should go on without it. */
export type Attempt = <R>(key: string | null, send: () => Promise<R>) => Promise<R | undefined>;

const DISCONNECTED = new Set(['reconnecting', 'close', 'end']);
const REST_MS = 1_000;
const WARN_EVERY_MS = 60_000;

/** A cache that fails in silence looks like a slow database, so by default it says so. */
export function warnSometimes() {
  let warnedAt = -Infinity;
  return (error: unknown) => {
    if (performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    process.emitWarning(`A read went past the cache: ${error}`, 'CachescopeWarning');
  };
}

/** Turns a failure of Redis into "no answer", and does not make every read wait to find that out. */
export function failOpen(client: Client, timeoutMs: number, onError: (error: unknown) => void): Attempt {
  // By node, or one frozen shard would send the reads of all the others to the database.
  const restUntil = new Map<string | undefined, number>();
  const nodeOf = (key: string | null) =>
    key === null ? undefined : client.slots?.[slotOf(prefixOf(client) + key)]?.[0];

  return async (key, send) => {
    if (restUntil.size > 0) {
      for (const [node, until] of restUntil) if (until <= performance.now()) restUntil.delete(node);
      if (restUntil.has(nodeOf(key))) return undefined;
    }
    try {
      // ioredis would queue the command until it has reconnected.
      if (DISCONNECTED.has(client.status)) throw new Error('Redis is not connected');
      return await within(timeoutMs, send());
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ETIMEDOUT')
        restUntil.set(nodeOf(key), performance.now() + REST_MS);
      onError(error);
      return undefined;
    }
  };
}
