import { defineEachKey, type Place } from './each-key';
import type { Found } from './find';
import { visitAll } from './visit-all';

// Shared: whether to read only a key that was used within this second, and a time in milliseconds or ''.
// Such a key's LRU age is 0 already, so reading it changes nothing even without CLIENT NO-TOUCH.
const MEASURE = defineEachKey(`
local before = tonumber(shared[2])
local function visit(key)
  if shared[1] == '1' then
    count('object|idletime', 1)
    if redis.pcall('OBJECT', 'IDLETIME', key) ~= 0 then return false end
  end
  local length = run('ZCARD', key)
  if length == 0 then return false end
  local lowest, older = run('ZRANGE', key, '0', '0', 'WITHSCORES')[2], 0
  if before then
    local size = tonumber(lowest)
    local score = size < 1e11 and before / 1000 or size < 1e14 and before or before * 1000
    if size < score then older = run('ZCOUNT', key, '-inf', string.format('(%.17g', score)) end
  end
  return {length, lowest, run('ZRANGE', key, '-1', '-1', 'WITHSCORES')[2], older}
end`);

export interface Measured extends Found {
  length: number;
  lowest: string;
  highest: string;
  /** Items from before `beforeMs`. It means nothing unless the scores are times. */
  older: number;
}

/** Null for a feed that has gone, and under `onlyFresh` for one whose age would be reset. */
export async function measure(
  place: Place,
  feeds: Found[],
  { beforeMs = null as number | null, onlyFresh = false } = {},
): Promise<(Measured | null)[]> {
  const measured: (Measured | null)[] = [];
  await visitAll<[number, Buffer, Buffer, number]>(place, {
    script: MEASURE,
    shared: () => [Number(onlyFresh), beforeMs ?? ''],
    visits: feeds.map(({ key }) => ({ key, args: [], items: 0 })),
    take(reply, i) {
      if (!reply) return void measured.push(null);
      const { key, bytes, ttlMs } = feeds[i]!;
      const [length, lowest, highest, older] = reply;
      measured.push({
        key,
        bytes,
        ttlMs,
        length,
        lowest: lowest.toString(),
        highest: highest.toString(),
        older,
      });
    },
  });
  return measured;
}
