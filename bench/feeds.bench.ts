// Trims through the HTTP API of the built product, preview included. Arguments: members of the long feed
// (1,000,000) and feeds of the pattern (100,000); 0 leaves that part out.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { startApp } from '@/lib/testing/app';
import { startCluster } from '@/lib/testing/cluster';
import { fill, idOf, recentItems, trimsOf } from '@/lib/testing/feeds';
import { startServer, type TestServer } from '@/lib/testing/servers';
import { until } from '@/lib/testing/until';
import { args, cpuMs, report, timeMs } from './harness';

const [members = 1_000_000, feeds = 100_000] = args.map(Number);
const SLOW_MICROS = 2000;
const CONFIG = { 'slowlog-log-slower-than': SLOW_MICROS, 'slowlog-max-len': 100_000 };
const [FEED_ITEMS, FEED_CAP] = [30, 10];

async function digest(client: Redis, key: string): Promise<string> {
  const hash = createHash('sha256');
  for (let at = 0; ; at += 20_000) {
    const flat = await client.zrangeBuffer(key, `${at}`, `${at + 19_999}`, 'WITHSCORES');
    if (flat.length === 0) return hash.digest('hex');
    for (const part of flat) hash.update(`${part.length}:`).update(part);
  }
}

/** By the servers' own slow logs and counters: for how long Cachescope's scripts held them during `work`. */
async function reportStalls(what: string, nodes: TestServer[], work: () => Promise<unknown>) {
  for (const { client } of nodes) await Promise.all([client.slowlog('RESET'), client.config('RESETSTAT')]);
  await work();
  let calls = 0;
  const slow: number[] = [];
  for (const { client } of nodes) {
    for (const [, count] of (await client.info('commandstats')).matchAll(/^cmdstat_eval\w*:calls=(\d+)/gm))
      calls += Number(count);
    const entries = (await client.slowlog('GET', 100_000)) as [number, number, number, string[]][];
    slow.push(...entries.filter(([, , , [name]]) => /^eval/i.test(name ?? '')).map(([, , micros]) => micros));
  }
  report(`${what}: calls under 2 ms, of ${calls}`, 100 * (1 - slow.length / calls), '%', { atLeast: 99 });
  const longestMs = Math.max(SLOW_MICROS, ...slow) / 1000;
  report(`${what}: longest call${slow.length === 0 ? ', under' : ''}`, longestMs, 'ms');
  return longestMs;
}

async function trimAndUndo(
  what: string,
  nodes: TestServer[],
  body: object,
  expected: number,
  atMost: number,
) {
  const app = await startApp({
    config: { targets: [{ name: 'shop', url: nodes[0]!.url }], sampling: { every: 'off' } },
  });
  try {
    await until('the target', async () => (await app.api('GET', '/targets')).body.targets[0].status === 'up');
    const trims = trimsOf(app.api);
    let [trimId, slowestMs] = ['', 0];
    async function finish(step: 'run' | 'undo') {
      let trim = await trims.start(trimId, step);
      while (trim.state === 'running' || trim.state === 'undoing') {
        await sleep(100);
        slowestMs = Math.max(slowestMs, await timeMs(async () => (trim = await trims.get(trimId))));
      }
      if ((step === 'run' ? trim.removed : trim.restored) !== expected)
        throw new Error(`Not ${expected}: ${JSON.stringify(trim)}`);
    }
    const cpuNow = () => [cpuMs(app.pid), nodes.reduce((total, { pid }) => total + cpuMs(pid), 0)] as const;
    const longestMs = await reportStalls(what, nodes, async () => {
      const [ownBefore, serverBefore] = cpuNow();
      const previewMs = await timeMs(async () => ({ trimId } = await trims.preview(body)));
      const runMs = await timeMs(() => finish('run'));
      report(`${what}: preview`, previewMs / 1000, 's');
      report(`${what}: preview and run`, (previewMs + runMs) / 1000, 's', { atMost });
      const [own, server] = cpuNow();
      report(`${what}: CPU of Cachescope`, (own - ownBefore) / 1000, 's');
      report(`${what}: CPU of the server`, (server - serverBefore) / 1000, 's');
    });
    await reportStalls(`${what}, undo`, nodes, async () =>
      report(`${what}: undo`, (await timeMs(() => finish('undo'))) / 1000, 's'),
    );
    report(`${what}: slowest answer of Cachescope meanwhile`, slowestMs, 'ms');
    return longestMs;
  } finally {
    await app.stop();
  }
}

if (members > 0) {
  const server = await startServer(CONFIG);
  const { client } = server;
  const what = `One feed of ${members}`;
  await fill(client, 'feed', recentItems(members));
  const before = await digest(client, 'feed');
  const longestMs = await trimAndUndo(
    what,
    [server],
    { id: idOf('feed'), keepNewest: 100 },
    members - 100,
    10,
  );
  report(`${what}: restored byte for byte`, Number((await digest(client, 'feed')) === before), '(1 is yes)', {
    atLeast: 1,
  });
  const byHandMs = await timeMs(() => client.zremrangebyrank('feed', 0, -101));
  report(`${what}: one ZREMRANGEBYRANK holds the server`, byHandMs, 'ms');
  report(`${what}: that over our longest call`, byHandMs / longestMs, 'x', { atLeast: 2 });
  await server.stop();
}

for (const isCluster of feeds > 0 ? [false, true] : []) {
  const target = isCluster ? await startCluster({ config: CONFIG }) : await startServer(CONFIG);
  const items = recentItems(FEED_ITEMS).flat();
  for (let at = 0; at < feeds; at += 1000) {
    const group = Array.from({ length: Math.min(1000, feeds - at) }, (_, i) => `user:feed:${at + i}`);
    await Promise.all(group.map((key) => target.client.zadd(key, ...items)));
  }
  await trimAndUndo(
    `${feeds} feeds from ${FEED_ITEMS} to ${FEED_CAP} items${isCluster ? ', cluster' : ''}`,
    'primaries' in target ? target.primaries : [target],
    { pattern: 'user:feed:*', keepNewest: FEED_CAP },
    feeds * (FEED_ITEMS - FEED_CAP),
    30,
  );
  await target.stop();
}
