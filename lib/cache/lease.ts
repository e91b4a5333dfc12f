import slotOf from 'cluster-key-slot';
import { prefixOf, script, type Client } from './client';

// A lease is the right to load one key and store the result. It is a hash of its holders' tokens,
// and is tested only with write commands: reads would count in the server's hit rate.
// For each script here, KEYS: the entry, its lease.

// ARGV: token, lease TTL, 1 to join a lease that is taken. Returns the entry if it has been stored
// meanwhile, else 1 if the caller is to load it and 0 if it is to wait.
// SETRANGE with nothing to write is a STRLEN that counts no miss.
const claim = script<[string] | number>(`
if redis.call('SETRANGE', KEYS[1], 0, '') > 0 then return { redis.call('GET', KEYS[1]) } end
if redis.call('HSETNX', KEYS[2], 'taken', 1) == 0 and ARGV[3] ~= '1' then return 0 end
redis.call('HSET', KEYS[2], ARGV[1], 1)
redis.call('PEXPIRE', KEYS[2], ARGV[2])
return 1`);

// ARGV: token, lease TTL.
const renew = script(`
if redis.call('HDEL', KEYS[2], ARGV[1]) == 0 then return end
redis.call('HSET', KEYS[2], ARGV[1], 1)
redis.call('PEXPIRE', KEYS[2], ARGV[2])`);

// ARGV: token, text, its TTL or 0 to store nothing. Returns 1 if the lease was still the caller's.
const fill = script<number>(`
if redis.call('HDEL', KEYS[2], ARGV[1]) == 0 then return 0 end
redis.call('DEL', KEYS[2])
if ARGV[3] ~= '0' then redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
return 1`);

// ARGV: text, its TTL or 0 to delete. Ending the lease stops a slow loader from storing an older value.
const overwrite = script(`
if ARGV[2] == '0' then redis.call('UNLINK', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
redis.call('DEL', KEYS[2])`);

/** A name in the entry's cluster slot, so that one script can hold both. */
export function leaseKeyOf(client: Client, key: string): string {
  const prefix = prefixOf(client);
  const name = prefix + key;
  if (/^[^{]*\{[^}]+\}/.test(name)) return `${key}:loading`;
  let lease = `cachescope:loading:{${name}}`;
  if (!client.isCluster) return lease;
  // A name with a stray brace cannot be a hash tag, so look for a number that lands in its slot.
  const slot = slotOf(name);
  for (let n = 0; slotOf(prefix + lease) !== slot; n++) lease = `cachescope:loading:{${n}}${key}`;
  return lease;
}

export function leases(client: Client, leaseMs: number) {
  const keysOf = (key: string) => [key, leaseKeyOf(client, key)];
  return {
    async claim(key: string, token: string, join: boolean): Promise<{ text: string } | 'load' | 'wait'> {
      const reply = await claim(client, keysOf(key), [token, leaseMs, Number(join)]);
      if (Array.isArray(reply)) return { text: reply[0] };
      return Number(reply) === 1 ? 'load' : 'wait';
    },
    renew: (key: string, token: string) => renew(client, keysOf(key), [token, leaseMs]),
    fill: async (key: string, token: string, text: string, ttlMs: number) =>
      Number(await fill(client, keysOf(key), [token, text, ttlMs])) === 1,
    overwrite: (key: string, text: string, ttlMs: number) => overwrite(client, keysOf(key), [text, ttlMs]),
  };
}
