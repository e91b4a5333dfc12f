import type { BloomFilter } from './bloom';

/** How values become the text that Redis stores. */
export interface Codec<T> {
  encode(value: T): string;
  decode(text: string): T;
}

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

export const json = <T>(): Codec<T> => ({
  encode(value) {
    const text: string | undefined = JSON.stringify(value);
    if (text === undefined) throw new TypeError(`Cannot store ${typeof value} as JSON`);
    return text;
  },
  decode: JSON.parse,
});

/** Node's timers fire at once when given more than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

// A bad option fails where it is written: inside a script it would fail after the first write.
export function checkWhole(name: string, value: number, min = 1, max = Number.MAX_SAFE_INTEGER) {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new RangeError(`${name} must be a whole number ${range}, not ${show(value)}`);
}

export function checkShare(name: string, value: number) {
  if (typeof value === 'number' && value >= 0 && value <= 1) return;
  throw new RangeError(`${name} must be a share from 0 to 1, such as 0.1 for 10%, not ${show(value)}`);
}

/** ioredis sends a missing key as the empty one, which every such caller would then share. */
export function checkKey(key: string) {
  if (typeof key !== 'string' || key === '') throw new TypeError(`A key must be some text, not ${show(key)}`);
}

const show = (value: unknown) => (typeof value === 'string' ? `the text "${value}"` : String(value));
