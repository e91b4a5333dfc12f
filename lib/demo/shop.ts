import type { Redis } from 'ioredis';
import { idOf, PRODUCTS, productOf, profileOf, range, skewed } from './catalogue';
import type { Database } from './database';
import { feedTraffic } from './feeds';
import type { Stream } from './traffic';
import { cache, type CacheOptions } from '@/lib/cache/index';

export interface Shop {
  redis: Redis;
  port: number;
  database: Database;
  /** What all of the shop's caches have in common. */
  cacheOptions: Pick<CacheOptions<unknown>, 'countReads' | 'timeoutMs' | 'onError'>;
}

const CUSTOMERS = 1_500;
const BEST_SELLERS = 5_000;
const WARM_BATCH = 50;

/** A batch loader that costs one query a row. */
export const rowsFrom =
  <T>(database: Database, rowOf: (id: number) => T) =>
  async (keys: string[]) =>
    new Map(await Promise.all(keys.map((key) => database.query(() => [key, rowOf(idOf(key))] as const))));

/** The shop on an ordinary day. */
export function shopTraffic({ redis, database, cacheOptions }: Shop): Stream[] {
  const products = cache(redis, { ...cacheOptions, ttlMs: 6 * 3_600_000, jitter: 0.75 });
  const profiles = cache(redis, { ...cacheOptions, ttlMs: 90_000, jitter: 0.9 });
  const loadProducts = rowsFrom(database, productOf);
  const someProduct = () => `product:${skewed(PRODUCTS)}`;
  let warmed = 0;

  async function warmBestSellers() {
    if (warmed >= BEST_SELLERS) return;
    const keys = range(WARM_BATCH, warmed + 1).map((id) => `product:${id}`);
    warmed += WARM_BATCH;
    await products.warm(keys, loadProducts);
  }

  const showListing = () => products.getMany(range(12).map(someProduct), loadProducts);
  const showProduct = () =>
    products.getOrLoad(someProduct(), (key) => database.query(() => productOf(idOf(key))));
  const showProfile = () =>
    profiles.getOrLoad(`user:${skewed(CUSTOMERS)}`, (key) => database.query(() => profileOf(idOf(key))));

  return [
    { perSec: 8, run: warmBestSellers },
    { perSec: 100, run: showListing },
    { perSec: 150, run: showProduct },
    { perSec: 120, run: showProfile },
    ...feedTraffic(redis),
  ];
}
