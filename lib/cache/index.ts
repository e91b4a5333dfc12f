export { bloomFilter, type BloomFilter, type BloomOptions } from './bloom';
export { cache } from './cache';
export type { Client } from './client';
export { feed, type Feed, type FeedOptions } from './feed';
export { lock, type HeldLock, type Lock, type LockOptions } from './lock';
export type { BatchLoader, Cache, CacheOptions, Codec, Loader } from './options';
