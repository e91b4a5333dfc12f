import { script, together, type Client } from './client';
import { checkKey, checkWhole, json, type Codec } from './options';

export interface FeedOptions<T> {
  /** The most items that a feed holds. `Infinity` leaves only `maxAgeMs` to bound it. */
  keep: number;
  /** `lru` keeps the items added last, `lfu` those added most often. Default: `lru`. */
  order?: 'lru' | 'lfu';
  /** Items older than this are dropped. Only for `lru`. */
  maxAgeMs?: number;
  /** A feed expires this long after its last add. Default: `maxAgeMs`, or else 7 days. */
  ttlMs?: number;
  codec?: Codec<T>;
}

export interface Feed<T> {
  /** Adds an item, or moves it if it is there, then applies the caps and the TTL: all in one step. */
  add(key: string, item: T): Promise<void>;
  /** The newest (or most used) items first. Default: all. */
  recent(key: string, count?: number): Promise<T[]>;
  /** The same with scores: epoch milliseconds under `lru`, counts under `lfu`. */
  entries(key: string, count?: number): Promise<{ item: T; score: number }[]>;
  /** Whether the item was there. */
  remove(key: string, item: T): Promise<boolean>;
}

const WEEK_MS = 7 * 24 * 3_600_000;
const NOT_MILLISECONDS =
  'The scores of this feed are seconds or counts, not milliseconds, so maxAgeMs would drop every item';

// The server's clock, so that writers whose clocks differ agree on the order.
const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

// KEYS: the feed of each add. ARGV: the last rank to drop, TTL, maximum age or 0, then each add's member.
// Returns an error or 0 for each add. `write` sets `result` by a pcall.
const addEach = (write: string) =>
  script<unknown[]>(`${NOW}
local lastRank, ttl, maxAge, errors, newest = ARGV[1], ARGV[2], ARGV[3], {}
for i, key in ipairs(KEYS) do
  local member, result = ARGV[3 + i]
  ${write}
  errors[i] = type(result) == 'table' and result or 0
  if errors[i] == 0 and key ~= KEYS[i + 1] then
    redis.call('ZREMRANGEBYRANK', key, '0', lastRank)
    if maxAge ~= '0' then redis.call('ZREMRANGEBYSCORE', key, '-inf', now - maxAge) end
    redis.call('PEXPIRE', key, ttl)
  end
end
return errors`);

const ADD = {
  // Whole milliseconds, which Redis stores and compares faster. A fraction is added only to pass the newest
  // item, so that the order holds within a millisecond and when the clock steps back.
  lru: addEach(`if key ~= KEYS[i - 1] then
    newest = tonumber(redis.pcall('ZRANGE', key, '-1', '-1', 'WITHSCORES')[2]) or 0
  end
  if maxAge ~= '0' and newest > 0 and newest < 1e11 then
    result = {err = 'ERR ${NOT_MILLISECONDS}'}
  else
    newest = math.max(now, newest + 1 / 1024)
    result = redis.pcall('ZADD', key, newest, member)
  end`),
  // Room is made first, or a newcomer with its count of 1 would be the one to go.
  lfu: addEach(`result = redis.pcall('ZADD', key, 'XX', 'INCR', '1', member)
  if not result then
    redis.call('ZREMRANGEBYRANK', key, '0', string.format('%d', lastRank + 1))
    redis.call('ZADD', key, '1', member)
  end`),
};

// KEYS: the feed. ARGV: count or -1, maximum age or 0. Returns member, score, member, score...
const read = script<string[]>(`${NOW}
local oldest = ARGV[2] == '0' and '-inf' or now - ARGV[2]
return redis.call('ZREVRANGEBYSCORE', KEYS[1], '+inf', oldest, 'WITHSCORES', 'LIMIT', 0, ARGV[1])`);

// KEYS: the feed. ARGV: member. A script too, or auto-pipelining would let a later add overtake it.
const drop = script(`return redis.call('ZREM', KEYS[1], ARGV[1])`);

/** A family of capped sorted sets, such as `user:activity:*`. */
export function feed<T>(client: Client, options: FeedOptions<T>): Feed<T> {
  const { keep, order = 'lru', maxAgeMs, ttlMs = maxAgeMs ?? WEEK_MS, codec = json<T>() } = options;
  if (keep !== Infinity) checkWhole('keep', keep);
  if (maxAgeMs !== undefined) checkWhole('maxAgeMs', maxAgeMs);
  checkWhole('ttlMs', ttlMs);
  if (order !== 'lru' && order !== 'lfu') throw new RangeError(`order must be "lru" or "lfu", not ${order}`);
  if (order === 'lfu' && maxAgeMs) throw new RangeError('maxAgeMs needs order "lru": counts have no age');

  const limits = [-Math.min(keep, 2 ** 31 - 2) - 1, ttlMs, maxAgeMs ?? 0];
  const adds = together(client, (steps) => {
    const keys = steps.map(([key]) => key);
    return ADD[order](client, keys, [...limits, ...steps.map(([, member]) => member!)]);
  });

  async function entries(key: string, count?: number) {
    checkKey(key);
    if (count !== undefined) checkWhole('count', count, 0);
    adds.flush();
    const reply = await read(client, [key], [count ?? -1, maxAgeMs ?? 0]);
    return Array.from({ length: reply.length / 2 }, (_, i) => ({
      item: codec.decode(reply[2 * i]!),
      score: Number(reply[2 * i + 1]),
    }));
  }

  return {
    entries,
    async add(key, item) {
      checkKey(key);
      await adds.push(key, codec.encode(item));
    },
    recent: async (key, count) => (await entries(key, count)).map(({ item }) => item),
    async remove(key, item) {
      checkKey(key);
      adds.flush();
      return Number(await drop(client, [key], [codec.encode(item)])) === 1;
    },
  };
}
