import { startApp } from '@/lib/testing/app';
import { startServer } from '@/lib/testing/servers';
import { timePage } from './browser';

// 512 families of keys, three levels deep: some with names of a kilobyte, and some with bytes that are not text.
const WRITE = `
local words = { 'cart', 'page', 'user', 'rate', 'lock', 'item', string.rep('long', 250), 'raw' .. string.char(255, 0, 200) }
for i = 1, tonumber(ARGV[1]) do
  local family = i % 512
  local name = table.concat({ words[1 + family % 8], words[1 + math.floor(family / 8) % 8], words[1 + math.floor(family / 64)] }, ':')
  redis.call('SET', name .. ':' .. i, string.rep('v', family), 'EX', 600 + i % 7200)
end
for i = 1, 2000 do
  for item = 1, 20 do redis.call('ZADD', 'feed' .. string.char(97 + i % 20) .. ':' .. i, item, item) end
end`;

/** The pages that show keys and patterns, with many of both and awkward names. */
export async function large(keys = 100_000): Promise<void> {
  const server = await startServer({ 'slowlog-log-slower-than': 0, 'slowlog-max-len': 1000 });
  await server.client.eval(WRITE, 0, keys);
  const feeds = [...'abcdefghijklmnopqrst'].map((letter) => ({
    target: 'shop',
    pattern: `feed${letter}:*`,
    cap: 10,
  }));
  for (let i = feeds.length; i < 5000; i++) feeds.push({ target: 'shop', pattern: `quiet:${i}:*`, cap: 10 });
  const app = await startApp({
    config: { targets: [{ name: 'shop', url: server.url }], sampling: { every: '1s' }, feeds },
  });
  const { patterns } = (await app.api('POST', '/targets/shop/keyspace')).body;
  const pages = {
    [`Keyspace of ${patterns.length} patterns`]: ['keyspace', 'table[aria-label=Patterns]'],
    [`Feeds of ${feeds.length} families`]: ['feeds', 'table[aria-label^="Largest feeds"]'],
    Advisor: ['advisor', 'article'],
    Activity: ['activity', 'table[aria-label=Clients]'],
    [`Keys, listing ${keys}`]: ['keys', '[aria-label=Keys] a'],
  } as const;
  for (const [name, [path, selector]] of Object.entries(pages))
    await timePage(
      name,
      `${app.url}/targets/shop/${path}`,
      selector,
      path === 'keys' ? undefined : new RegExp(`/shop/${path === 'advisor' ? 'findings' : path}`),
    );
  await app.stop();
  await server.stop();
}
