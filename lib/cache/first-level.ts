import { LRUCache } from 'lru-cache';
import { checkWhole } from './options';

/** Texts kept in this process. `longestTtlOf` is how long Redis would keep one. */
export function firstLevel(
  { max, ttlMs = 1_000 }: { max: number; ttlMs?: number },
  longestTtlOf: (text: string) => number,
) {
  checkWhole('local.max', max);
  checkWhole('local.ttlMs', ttlMs);
  const texts = new LRUCache<string, string>({ max, ttl: ttlMs });
  const reading = new Map<string, object>();

  function remember(key: string, text: string) {
    const ttl = Math.min(ttlMs, longestTtlOf(text));
    if (ttl > 0) texts.set(key, text, { ttl });
  }

  return {
    get: (key: string) => texts.get(key),
    remember,
    forget(key: string) {
      texts.delete(key);
      reading.delete(key);
    },
    /** Call it before asking Redis, and its result with the reply: a reply that a write overtook is not kept. */
    expect(key: string) {
      const ticket = reading.get(key) ?? {};
      reading.set(key, ticket);
      return (text?: string) => {
        if (reading.get(key) !== ticket) return;
        reading.delete(key);
        if (text !== undefined) remember(key, text);
      };
    },
  };
}
