// Targets are added, edited and removed for 20 minutes. Does memory stay flat, and does every connection close?
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '@/lib/testing/app';
import { startCluster } from '@/lib/testing/cluster';
import { startSentinelGroup } from '@/lib/testing/sentinel';
import { startServer } from '@/lib/testing/servers';
import { ok } from './calls';
import { args, percentile, report, residentMb } from './harness';

const MINUTES = Number(args[0] ?? 20);
const LIVE_TARGETS = 20;

const server = await startServer({ maxmemory: '4mb', 'maxmemory-policy': 'allkeys-lru' });
await server.client.eval("for i = 1, 2500 do redis.call('SET', 'item:' .. i, string.rep('x', 1000)) end", 0);
const [cluster, group] = await Promise.all([startCluster(), startSentinelGroup()]);
const kinds = [
  { url: server.url },
  { url: cluster.url },
  group.target,
  { url: group.primary.url, password: 'wrong' },
];
const app = await startApp({ env: { CACHESCOPE_LOG_LEVEL: 'error' } });

const settingsOf = (i: number) => ({ name: `t${i}`, ...kinds[i % kinds.length] });

const memoryMb: number[] = [];
let added = 0;
for (const end = Date.now() + MINUTES * 60_000; Date.now() < end; added++) {
  await ok(app, 'POST', '/targets', settingsOf(added));
  const [edited, removed] = [added - LIVE_TARGETS / 2, added - LIVE_TARGETS];
  if (edited >= 0) await ok(app, 'PUT', `/targets/t${edited}`, { ...settingsOf(edited), readOnly: true });
  if (removed >= 0) await ok(app, 'DELETE', `/targets/t${removed}`);
  const oldest = `/targets/t${Math.max(0, removed + 1)}`;
  for (const path of [`${oldest}/series`, `${oldest}/findings`, '/targets', '/alerts'])
    await ok(app, 'GET', path);
  if (added % 15 === 0) await ok(app, 'GET', '/metrics');
  memoryMb.push(residentMb(app.pid));
  await sleep(1000);
}
for (let i = Math.max(0, added - LIVE_TARGETS); i < added; i++) await ok(app, 'DELETE', `/targets/t${i}`);
await sleep(2000);

const quarter = (n: number) =>
  percentile(memoryMb.slice((memoryMb.length * (n - 1)) / 4, (memoryMb.length * n) / 4), 0.5);
for (const n of [1, 2, 3, 4]) report(`median memory in quarter ${n}`, quarter(n), 'MB');
report(
  `growth from the second quarter to the last, over ${added} targets`,
  100 * (quarter(4) / quarter(2) - 1),
  '%',
  { atMost: 5 },
);

const links = fs.readdirSync(`/proc/${app.pid}/fd`).map((fd) => fs.readlinkSync(`/proc/${app.pid}/fd/${fd}`));
const isWebServer = (local = '') => parseInt(local.split(':')[1] ?? '', 16) === app.port;
const outgoing = fs
  .readFileSync(`/proc/${app.pid}/net/tcp`, 'utf8')
  .split('\n')
  .map((line) => line.trim().split(/\s+/))
  .filter((fields) => links.includes(`socket:[${fields[9]}]`) && !isWebServer(fields[1]));
report('connections left open', outgoing.length, '', { atMost: 0 });
report('errors logged', (await app.stop()).stderr.split('\n').filter(Boolean).length, '', { atMost: 0 });
await Promise.all([server.stop(), cluster.stop(), group.stop()]);
