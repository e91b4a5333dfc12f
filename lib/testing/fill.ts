import type { Redis } from 'ioredis';

/** Writes `count` strings, with `#` in the name replaced by each number. On a cluster node, only those that it owns. */
export async function fill(client: Redis, name: string, count: number, { bytes = 10, ttlSeconds = 0 } = {}) {
  const script = `
    local value = string.rep('v', ARGV[3])
    for i = 1, tonumber(ARGV[2]) do
      local key = string.gsub(ARGV[1], '#', i)
      if ARGV[4] == '0' then redis.pcall('SET', key, value) else redis.pcall('SET', key, value, 'EX', ARGV[4]) end
    end`;
  await client.eval(script, 0, name, count, bytes, ttlSeconds);
}
