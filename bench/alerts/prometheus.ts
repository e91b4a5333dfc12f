import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import getPort from 'get-port';
import { stringify } from 'yaml';
import { startApp } from '@/lib/testing/app';
import { startHookServer } from '@/lib/testing/hook-server';
import { startServer } from '@/lib/testing/servers';
import { tempDir } from '@/lib/testing/temp-dir';
import { until } from '@/lib/testing/until';
import { percentile, report, timeMs } from '../harness';

const NAME = '<!channel> @everyone <at user_id="all">';

/** A real Alertmanager lists our alert, and tells its own webhook that it fired and then resolved. */
export async function alertmanager() {
  const [server, hook, port] = await Promise.all([
    startServer(),
    startHookServer(),
    getPort({ host: '127.0.0.1' }),
  ]);
  const dir = tempDir();
  const file = path.join(dir, 'alertmanager.yml');
  const route = { receiver: 'hook', group_wait: '0s', group_interval: '1s' };
  fs.writeFileSync(
    file,
    stringify({ route, receivers: [{ name: 'hook', webhook_configs: [{ url: hook.url }] }] }),
  );
  const flags = [
    `--config.file=${file}`,
    `--storage.path=${dir}`,
    `--web.listen-address=127.0.0.1:${port}`,
    '--cluster.listen-address=',
  ];
  const child = spawn('prometheus-alertmanager', flags, { stdio: 'ignore' });
  process.once('exit', () => child.kill());
  await once(child, 'spawn');
  const url = `http://127.0.0.1:${port}`;
  const listed = async () =>
    (await (await fetch(`${url}/api/v2/alerts`)).json()) as { labels: Record<string, string> }[];
  await until('Alertmanager to start', listed);

  const app = await startApp({
    config: {
      targets: [{ name: NAME, url: server.url }],
      rules: [{ name: 'any-key', metric: 'keys', above: 0 }],
      receivers: [{ name: 'routing', type: 'alertmanager', url }],
    },
  });
  const statuses = () => hook.requests.map(({ body }) => JSON.parse(body).status).join(' ');
  await server.client.set('key', 1);
  await until('firing', () => statuses() === 'firing');
  const ours = (await listed()).filter(
    ({ labels }) => labels.alertname === 'any-key' && labels.target === NAME,
  );
  report('Alertmanager lists while it fires', ours.length, 'alert', { atLeast: 1, atMost: 1 });
  await server.client.del('key');
  await until('resolved', () => statuses() === 'firing resolved');
  report('Alertmanager lists once it has resolved', (await listed()).length, 'alerts', { atMost: 0 });

  child.kill();
  await app.stop();
  await Promise.all([server.stop(), hook.stop()]);
}

/** promtool on a scrape with a cluster, patterns, alerts and a receiver in it, and the time of that scrape. */
export async function metrics(count = 50) {
  const [server, clustered, hook] = await Promise.all([
    startServer({ maxmemory: '64mb' }),
    startServer({ 'cluster-enabled': 'yes' }),
    startHookServer(),
  ]);
  await clustered.client.cluster('ADDSLOTS', ...Array(16_384).keys());
  await server.client.mset(Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`user:${i}:cart`, i])));
  const targets = Array.from({ length: count - 1 }, (_, i) => ({ name: `${NAME} ${i}`, url: server.url }));
  const app = await startApp({
    config: {
      targets: [...targets, { name: 'cluster', url: clustered.url }],
      rules: [{ name: 'any-key', metric: 'keys', above: 0 }],
      receivers: [{ name: 'ops', type: 'webhook', url: hook.url }],
    },
  });
  const scrape = async () => (await app.api('GET', '/metrics')).body as string;
  const families = ['cachescope_alert{', 'cachescope_node_ops_per_second{', 'cachescope_pattern_bytes{'];
  const text = await until(
    'a full scrape',
    async () => {
      const body = await scrape();
      return families.every((family) => body.includes(family)) && body;
    },
    60_000,
  );

  const { status, error, stdout, stderr } = spawnSync('promtool', ['check', 'metrics'], {
    input: text,
    encoding: 'utf8',
  });
  if (error) throw error;
  process.stdout.write(stdout + stderr);
  report('promtool check metrics', status ?? 1, 'as its exit status', { atMost: 0 });
  const times = [];
  for (let i = 0; i < 15; i++) times.push(await timeMs(scrape));
  report(
    `/metrics for ${count} targets (${(await scrape()).match(/^\w/gm)?.length} series), median`,
    percentile(times, 0.5),
    'ms',
  );
  await app.stop();
  await Promise.all([server.stop(), clustered.stop(), hook.stop()]);
}
