import { defineScript } from '@/lib/redis/script';

// TIME stands still inside a script on newer servers. This is 0 where INFO has no such fields.
const CPU_MICROS = `
local function cpuMicros()
  local sys, user = string.match(run('INFO', 'cpu'), 'used_cpu_sys:([%d.]+)%s+used_cpu_user:([%d.]+)')
  return ((sys or 0) + (user or 0)) * 1e6
end`;

/**
 * Reads one SCAN page, or the keys given, without touching any of them.
 *
 * ARGV: cursor ('' to read ARGV[7...] instead), COUNT, MATCH ('' for all), type ('' for all),
 *       '1' to read sizes, the OBJECT subcommand ('' for none)
 * Result: cursor, processor microseconds, keys refused, the type names, the key names joined, and for each key five
 *       little-endian doubles: name length, index of its type, bytes, PTTL, idle time or frequency (-1 for unknown).
 * One packed reply costs both sides far less than five replies a key.
 */
export const READ_KEYS = defineScript(`${CPU_MICROS}
local call, pack, kind = redis.pcall, struct.pack, type
local began = cpuMicros()
local cursor, keys = '0', {}
if ARGV[1] == '' then
  for i = 7, #ARGV do keys[i - 6] = ARGV[i] end
else
  local page = ARGV[3] == '' and run('SCAN', ARGV[1], 'COUNT', ARGV[2])
    or run('SCAN', ARGV[1], 'COUNT', ARGV[2], 'MATCH', ARGV[3])
  cursor, keys = page[1], page[2]
end
local only, sized, usage = ARGV[4], ARGV[5] == '1', ARGV[6]
local names, facts, types, indexes, n, refused = {}, {}, {}, {}, 0, 0
for i = 1, #keys do
  local key = keys[i]
  local name = call('TYPE', key).ok
  if not name then
    refused = refused + 1
  elseif name ~= 'none' and (only == '' or name == only) then
    local index = indexes[name]
    if not index then
      index = #types
      types[index + 1], indexes[name] = name, index
    end
    local ttl = call('PTTL', key)
    local bytes = sized and call('MEMORY', 'USAGE', key)
    local used = usage ~= '' and call('OBJECT', usage, key)
    if ttl ~= -2 then
      n = n + 1
      names[n] = key
      facts[n] = pack('<ddddd', #key, index, kind(bytes) == 'number' and bytes or -1,
        kind(ttl) == 'number' and ttl or -1, kind(used) == 'number' and used or -1)
    end
  end
end
count('type', #keys - refused)
count('pttl', n)
if sized then count('memory|usage', n) end
if usage ~= '' then count('object|' .. usage, n) end
names, facts = table.concat(names), table.concat(facts)
return {cursor, cpuMicros() - began, refused, types, names, facts}`);

/**
 * One SCAN page with MEMORY USAGE alone, which counts as no lookup.
 *
 * ARGV: cursor, COUNT, the size that a key must exceed to be returned
 * Result: cursor, processor microseconds, keys seen, then name and size in turn
 */
export const FIND_BIG_KEYS = defineScript(`${CPU_MICROS}
local call, floor = redis.pcall, tonumber(ARGV[3])
local began = cpuMicros()
local page = run('SCAN', ARGV[1], 'COUNT', ARGV[2])
local keys, found = page[2], {}
for i = 1, #keys do
  local bytes = call('MEMORY', 'USAGE', keys[i])
  if type(bytes) == 'number' and bytes > floor then
    found[#found + 1] = keys[i]
    found[#found + 1] = bytes
  end
end
count('memory|usage', #keys)
return {page[1], cpuMicros() - began, #keys, found}`);
