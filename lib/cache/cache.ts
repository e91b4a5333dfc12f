import { LRUCache } from 'lru-cache';
import type { BatchLoader, Cache, CacheOptions } from './cache-types';
import { inBatches, within, type Client } from './client';
import { failOpen, warnSometimes } from './fail-open';
import { leases } from './lease';
import { checkShare, checkWhole, json, MAX_TIMER_MS } from './options';
import { readCounter } from './read-counts';
import { loadOnce, type Attempt, type Loaded } from './single-loader';

/** Stored in place of a value. No JSON text equals it. */
const NOT_FOUND = 'cachescope:not-found';
const BATCH = 500;

/** Cache-aside over Redis. Make one for each kind of value, and keep it. */
export function cache<T>(client: Client, options: CacheOptions<T>): Cache<T> {
  const { ttlMs, jitter = 0.2, notFoundTtlMs = Math.min(ttlMs, 30_000), bloom, countReads = 0 } = options;
  const { leaseMs = 3_000, waitMs = 10_000, timeoutMs = 1_000 } = options;
  const { codec = json<T>(), onError = warnSometimes() } = options;
  const localTtlMs = options.local?.ttlMs ?? 1_000;
  checkWhole('ttlMs', ttlMs);
  checkWhole('notFoundTtlMs', notFoundTtlMs, 0);
  checkWhole('leaseMs', leaseMs, 1, MAX_TIMER_MS);
  checkWhole('waitMs', waitMs, 0);
  checkWhole('timeoutMs', timeoutMs, 1, MAX_TIMER_MS);
  checkWhole('local.ttlMs', localTtlMs);
  if (options.local) checkWhole('local.max', options.local.max);
  checkShare('jitter', jitter);
  checkShare('countReads', countReads);

  // Every level holds text, so each caller gets its own copy, and a miss returns just what a hit would.
  const encode = (value: T | null | undefined) => (value == null ? NOT_FOUND : codec.encode(value));
  const decode = (text: string) => (text === NOT_FOUND ? undefined : codec.decode(text));
  const longestTtlOf = (text: string) => (text === NOT_FOUND ? notFoundTtlMs : ttlMs);
  const ttlOf = (text: string) => Math.ceil(longestTtlOf(text) * (1 - jitter * Math.random()));

  const attempt = failOpen(client, timeoutMs, onError);
  const insist: Attempt = (send) => within(timeoutMs, send());
  const loading = { leases: leases(client, leaseMs), leaseMs, waitMs, attempt, ttlOf };
  const countRead = readCounter(client, countReads, attempt);
  const local = options.local && new LRUCache<string, string>({ max: options.local.max, ttl: localTtlMs });
  /** Loads under way in this process. A write takes its key out, so that later reads do not join. */
  const flights = new Map<string, Promise<string>>();
  /** Tells a read that a write began while it waited for Redis. */
  let writes = 0;

  function remember(key: string, text: string) {
    const ttl = Math.min(localTtlMs, longestTtlOf(text));
    if (ttl > 0) local?.set(key, text, { ttl });
  }

  const textsFrom = (load: BatchLoader<T>) => async (keys: string[]) => {
    const values = await load(keys);
    if (typeof values?.get !== 'function') throw new TypeError('A batch loader must return a Map by key');
    return keys.map((key) => encode(values.get(key)));
  };

  async function loadAbsent(keys: string[], load: BatchLoader<T>): Promise<Map<string, Loaded>> {
    if (!bloom) return loadOnce(loading, keys, textsFrom(load));
    const answers = await Promise.all(keys.map((key) => attempt(() => bloom.mightContain(key))));
    const possible = keys.filter((_, i) => answers[i] !== false);
    return loadOnce(loading, possible, textsFrom(load));
  }

  /** Joins the loads that are under way, and starts one for the other keys. */
  function join(keys: string[], load: BatchLoader<T>): Promise<string[]> {
    const fresh = [...new Set(keys)].filter((key) => !flights.has(key));
    const batch = fresh.length > 0 ? loadAbsent(fresh, load) : undefined;
    for (const key of fresh) {
      const flight: Promise<string> = batch!
        .then((results) => {
          const loaded = results.get(key);
          if (loaded && !loaded.overtaken && flights.get(key) === flight) remember(key, loaded.text);
          return loaded?.text ?? NOT_FOUND;
        })
        .finally(() => flights.get(key) === flight && flights.delete(key));
      flights.set(key, flight);
    }
    return Promise.all(keys.map((key) => flights.get(key)!));
  }

  /** The stored text of each key, or nothing. MGET cannot cross a cluster's slots. */
  async function fetchStored(keys: string[]) {
    keys.forEach(countRead);
    if (client.isCluster) return Promise.all(keys.map((key) => attempt(() => client.get(key))));
    return (await attempt(() => client.mget(keys))) ?? [];
  }

  /** Wraps the value, as undefined is one. Text that another program left behind counts as a miss. */
  function accept(key: string, text: string | null | undefined, writesBefore: number) {
    if (text == null) return undefined;
    try {
      const value = decode(text);
      if (local && writes === writesBefore) remember(key, text);
      return { value };
    } catch {
      // The decoder's own message may quote the value.
      onError(new Error('A cached value could not be decoded, and is being loaded again'));
      void attempt(() => loading.leases.overwrite(key, '', 0));
      return undefined;
    }
  }

  async function getBatch(keys: string[], load: BatchLoader<T>) {
    const found = keys.map((key) => {
      const text = local?.get(key);
      return text === undefined ? undefined : { value: decode(text) };
    });
    const lacking = () => [...keys.keys()].filter((i) => !found[i]);

    const [remote, writesBefore] = [lacking(), writes];
    const stored = remote.length > 0 ? await fetchStored(remote.map((i) => keys[i]!)) : [];
    remote.forEach((i, n) => (found[i] = accept(keys[i]!, stored[n], writesBefore)));

    const absent = lacking();
    const absentKeys = absent.map((i) => keys[i]!);
    (await join(absentKeys, load)).forEach((text, n) => (found[absent[n]!] = { value: decode(text) }));
    return found.map((entry) => entry!.value);
  }

  async function write(key: string, text: string, keepMs: number) {
    writes++;
    flights.delete(key);
    local?.delete(key);
    await insist(() => loading.leases.overwrite(key, text, keepMs));
  }

  return {
    async getOrLoad(key, load) {
      const near = local?.get(key);
      if (near !== undefined) return decode(near);
      countRead(key);
      const writesBefore = writes;
      const hit = accept(key, await attempt(() => client.get(key)), writesBefore);
      if (hit) return hit.value;
      const [text] = await join([key], async () => new Map([[key, await load(key)]]));
      return decode(text!);
    },
    async getMany(keys, load) {
      const values: (T | undefined)[] = [];
      for (let i = 0; i < keys.length; i += BATCH)
        values.push(...(await getBatch(keys.slice(i, i + BATCH), load)));
      return values;
    },
    async warm(keys, load) {
      let loaded = 0;
      const counted = textsFrom((absent) => ((loaded += absent.length), load(absent)));
      for await (const batch of inBatches(keys, BATCH))
        await loadOnce({ ...loading, attempt: insist }, [...new Set(batch)], counted);
      return loaded;
    },
    async set(key, value, save) {
      const text = encode(value);
      if (save) await save();
      await Promise.all([bloom?.add(key), write(key, text, ttlOf(text))]);
    },
    async delete(key, remove) {
      if (remove) await remove();
      await write(key, '', 0);
    },
  };
}
