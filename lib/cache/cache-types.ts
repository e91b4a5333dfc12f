import type { BloomFilter } from './bloom';
import type { Codec } from './options';

export interface CacheOptions<T> {
  /** The longest that a value stays in Redis. */
  ttlMs: number;
  /** Each TTL is shortened by a random share up to this, so that keys do not expire together. Default: 0.2. */
  jitter?: number;
  /** How long "not found" is remembered; 0 turns it off. Default: 30 s, or `ttlMs` if that is less. */
  notFoundTtlMs?: number;
  /** A first level in this process. Its TTL (default: 1 s) bounds how stale it can be. */
  local?: { max: number; ttlMs?: number };
  /** Holds every key that exists. A miss that it rules out never reaches the loader. */
  bloom?: BloomFilter;
  /** The share of reads to count for Cachescope's hot keys, such as 0.01. Default: none. */
  countReads?: number;
  /** How long a key waits for a loader whose process has died. Default: 3 s. */
  leaseMs?: number;
  /** How long to wait for another process's loader before running ours as well. Default: 10 s. */
  waitMs?: number;
  /** How long Redis may take over one reply. Default: 1 s. */
  timeoutMs?: number;
  codec?: Codec<T>;
  /** Hears of each failure that a read survived. Default: one process warning a minute. */
  onError?(error: unknown): void;
}

type Awaitable<T> = T | PromiseLike<T>;
/** Null or undefined means "not found". */
export type Loader<T> = (key: string) => Awaitable<T | null | undefined>;
/** A key that the map lacks is "not found". */
export type BatchLoader<T> = (keys: string[]) => Awaitable<ReadonlyMap<string, T | null | undefined>>;

export interface Cache<T> {
  /** The cached value, or else the loader's, which is then stored. Undefined means "not found". */
  getOrLoad(key: string, load: Loader<T>): Promise<T | undefined>;
  /** The same for many keys, in their order. The loader gets the missing ones, up to 500 a call. */
  getMany(keys: readonly string[], load: BatchLoader<T>): Promise<(T | undefined)[]>;
  /** Loads the keys that Redis lacks, and says how many those were. Rejects if Redis fails. */
  warm(keys: Iterable<string> | AsyncIterable<string>, load: BatchLoader<T>): Promise<number>;
  /** Runs `save`, if given, then stores the value. Rejects if Redis fails. */
  set(key: string, value: T, save?: () => unknown): Promise<void>;
  /** Runs `remove`, if given, then drops the key. Rejects if Redis fails. */
  delete(key: string, remove?: () => unknown): Promise<void>;
}
