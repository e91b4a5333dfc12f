// A fleet with sampling on, 50 viewers and a full scan: are polls on time, and is the API quick?
import { setTimeout as sleep } from 'node:timers/promises';
import { startApp, type App } from '@/lib/testing/app';
import { startServer, type TestServer } from '@/lib/testing/servers';
import { until } from '@/lib/testing/until';
import { args, cpuMs, percentile, report, residentMb, timeMs } from './harness';

const SERVERS = 200;
const VIEWERS = 50;
// More than a minute, so that every series is rolled up.
const SECONDS = Number(args[0] ?? 65);
const FILL = "for i = ARGV[1], ARGV[2] do redis.call('SET', 'user:' .. i .. ':cart', i, 'EX', 9999) end";

/** What an open tab asks for at each refresh: a fifth show the overview, the others one target. */
function refreshOf(viewer: number, targets: number): string[] {
  const target = `/targets/t${(viewer * 7) % targets}`;
  const page =
    viewer % 5 === 0
      ? ['/targets?brief=true', '/alerts']
      : [target, `${target}/series?metrics=${CHARTED}`, '/alerts'];
  return [...page, '/status'];
}
const CHARTED =
  'used_memory,memory_limit,memory_percent,evictions_per_sec,expirations_per_sec,hit_percent,ops_per_sec,connected_clients';

async function measure(
  label: string,
  app: App,
  targets: number,
  pollMs: number,
  seconds: number,
  frozen = 0,
): Promise<void> {
  const stats = async (): Promise<{ polls: number; latePolls: number }> =>
    (await app.api('GET', '/status')).body;
  const [before, cpuBefore, start] = [await stats(), cpuMs(app.pid), Date.now()];
  const end = start + seconds * 1000;
  const times: number[] = [];
  const view = async (viewer: number) => {
    for (
      await sleep((viewer * 5000) / VIEWERS);
      Date.now() < end - 1000;
      await sleep(Math.min(5000, end - Date.now()))
    ) {
      for (const path of refreshOf(viewer, targets)) {
        times.push(
          await timeMs(async () => {
            if ((await app.api('GET', path)).status !== 200) throw new Error(`GET ${path} failed.`);
          }),
        );
      }
    }
  };
  let peakMb = 0;
  const watchMemory = async () => {
    for (; Date.now() < end; await sleep(2000)) peakMb = Math.max(peakMb, residentMb(app.pid));
  };
  await Promise.all([watchMemory(), ...Array.from({ length: VIEWERS }, (_, viewer) => view(viewer))]);

  const [after, elapsedMs] = [await stats(), Date.now() - start];
  const [polls, late] = [after.polls - before.polls, after.latePolls - before.latePolls];
  const due = (targets - frozen) * Math.floor(elapsedMs / pollMs);
  report(`${label}: polls on time`, (100 * (polls - late)) / Math.max(polls, due), '%', { atLeast: 99.9 });
  report(`${label}: peak memory`, peakMb, 'MB', { atMost: 500 });
  report(`${label}: API p99 of ${times.length} calls`, percentile(times, 0.99), 'ms', { atMost: 100 });
  report(`${label}: CPU`, (100 * (cpuMs(app.pid) - cpuBefore)) / elapsedMs, '% of a core');
}

const servers: TestServer[] = [];
for (let i = 0; i < SERVERS; i++) {
  servers.push(await startServer({ maxmemory: '1gb', 'maxmemory-policy': 'allkeys-lru' }));
  await servers[i]!.client.eval(FILL, 0, 1, i === 1 ? 1_000_000 : 2000);
}

for (const [count, pollMs] of [
  [SERVERS, 1000],
  [1000, 5000],
] as const) {
  const label = `${count} targets at ${pollMs / 1000} s`;
  const targets = Array.from({ length: count }, (_, i) => ({
    name: `t${i}`,
    url: servers[i % SERVERS]!.url,
  }));
  const app = await startApp({ config: { poll: { every: `${pollMs}ms` }, targets } });
  await until('every target', async () =>
    (await app.api('GET', '/targets?brief=true')).body.targets.every(
      ({ status }: { status: string }) => status === 'up',
    ),
  );
  // Next.js loads a route at its first call.
  for (const path of [...refreshOf(0, count), ...refreshOf(1, count)]) await app.api('GET', path);
  const scan = await app.api('POST', '/targets/t1/keyspace/scan');
  if (scan.status >= 300) throw new Error(`The full scan did not start: ${JSON.stringify(scan.body)}`);
  await measure(label, app, count, pollMs, SECONDS);

  const frozen = servers.filter((_, i) => i % 10 === 9);
  for (const { pid } of frozen) process.kill(pid, 'SIGSTOP');
  await measure(`${label}, a tenth frozen`, app, count, pollMs, 20, count / 10);
  report(`${label}: stop on SIGTERM`, await timeMs(() => app.stop()), 'ms', { atMost: 2000 });
  for (const { pid } of frozen) process.kill(pid, 'SIGCONT');
}
await Promise.all(servers.map((server) => server.stop()));
