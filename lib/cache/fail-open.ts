import { within, type Client } from './client';
import type { Attempt } from './single-loader';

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
  let restUntil = 0;
  return async (send) => {
    if (restUntil > 0 && performance.now() < restUntil) return undefined;
    try {
      // ioredis would queue the command until it has reconnected.
      if (DISCONNECTED.has(client.status)) throw new Error('Redis is not connected');
      return await within(timeoutMs, send());
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ETIMEDOUT') restUntil = performance.now() + REST_MS;
      onError(error);
      return undefined;
    }
  };
}
