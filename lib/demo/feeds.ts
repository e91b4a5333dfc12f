import { randomInt } from 'node:crypto';
import type { Redis } from 'ioredis';
import { newActivity, newMessage, pick, PRODUCTS, range, skewed, summaryOf } from './catalogue';
import type { Stream } from './traffic';
import { feed } from '@/lib/cache/index';

const DAY_MS = 86_400_000;

/** What the shop means its feeds to be. Its code forgets the cap of `views`. */
export const FEEDS = {
  activity: { pattern: 'user:activity:*', keep: 100, maxAgeMs: 7 * DAY_MS },
  views: { pattern: 'user:product:view:*', keep: 50, maxAgeMs: 30 * DAY_MS },
  inbox: { pattern: 'user:inbox:*', keep: 200, maxAgeMs: 14 * DAY_MS },
};

const ACTIVE_USERS = 150;
const REGULARS = range(16);
export const INBOX_USERS = range(12);

/** A regular browses a fixed set of products, so the feeds without a cap cannot outgrow the demo. */
const viewCountOf = (user: number) => Math.round(2_400 / user ** 1.2);
const viewOf = (user: number, n: number) => summaryOf(1 + ((user * 4_099 + n * 23) % PRODUCTS));

/** Sets a feed to what days of shopping would have left in it: busier lately, and in the evenings. */
async function restore(redis: Redis, key: string, items: object[], spanDays: number, ttlMs: number) {
  const now = Date.now();
  const scored = items.flatMap((item) => {
    const day = Math.floor(spanDays * Math.random() ** 1.5);
    const agoMs = (day + (Math.random() + Math.random()) / 2) * DAY_MS;
    return [Math.round(now - agoMs), JSON.stringify(item)];
  });
  // Feeds were last written at different times, so they do not expire together.
  const leftMs = Math.round(ttlMs * (0.5 + Math.random() / 2));
  await redis
    .multi()
    .zadd(key, ...scored)
    .pexpire(key, leftMs)
    .exec();
}

/** The feeds that the shop's customers already have when the demo opens. */
export async function restoreFeeds(redis: Redis) {
  for (const user of range(ACTIVE_USERS)) {
    const events = range(Math.min(FEEDS.activity.keep, 4 + Math.round(1_200 / user))).map(newActivity);
    await restore(redis, `user:activity:${user}`, events, 6, FEEDS.activity.maxAgeMs);
  }
  for (const user of INBOX_USERS)
    await restore(
      redis,
      `user:inbox:${user}`,
      range(20 + 5 * user).map(newMessage),
      12,
      FEEDS.inbox.maxAgeMs,
    );
  await restoreViews(redis);
}

/** Brings back those that were evicted, and leaves the others as they are, trimmed or not. */
export async function restoreViews(redis: Redis) {
  for (const user of REGULARS) {
    const key = `user:product:view:${user}`;
    if (await redis.exists(key)) continue;
    const views = range(viewCountOf(user)).map((n) => viewOf(user, n));
    await restore(redis, key, views, 45, FEEDS.views.maxAgeMs);
  }
}

export function feedTraffic(redis: Redis): Stream[] {
  const activity = feed(redis, FEEDS.activity);
  const inbox = feed(redis, FEEDS.inbox);
  const views = feed(redis, { keep: Infinity, ttlMs: FEEDS.views.maxAgeMs });
  let turn = 0;

  function addView() {
    const user = REGULARS[skewed(REGULARS.length) - 1]!;
    return views.add(
      `user:product:view:${user}`,
      viewOf(user, randomInt(Math.ceil(1.2 * viewCountOf(user)))),
    );
  }

  return [
    { perSec: 40, run: () => activity.add(`user:activity:${skewed(ACTIVE_USERS)}`, newActivity()) },
    { perSec: 20, run: () => activity.recent(`user:activity:${1 + randomInt(ACTIVE_USERS)}`, 5) },
    { perSec: 1, run: addView },
    // In turn, so that none lies unread for long enough to be evicted.
    { perSec: 16, run: () => views.recent(`user:product:view:${REGULARS[turn++ % REGULARS.length]}`, 4) },
    { perSec: 0.5, run: () => inbox.add(`user:inbox:${pick(INBOX_USERS)}`, newMessage()) },
    { perSec: 5, run: () => inbox.recent(`user:inbox:${pick(INBOX_USERS)}`, 3) },
  ];
}
