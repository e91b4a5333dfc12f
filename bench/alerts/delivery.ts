import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import type { ConfigInput } from '@/lib/config/schema';
import { startApp } from '@/lib/testing/app';
import { startHookServer } from '@/lib/testing/hook-server';
import { startServer } from '@/lib/testing/servers';
import { until } from '@/lib/testing/until';
import { percentile, report } from '../harness';

const POLL_MS = 1000;

/** From the write that crosses a threshold to the webhook, at every phase of the poll interval. */
export async function latency(rounds = 12) {
  const [server, hook] = await Promise.all([startServer(), startHookServer()]);
  const app = await startApp({
    config: {
      targets: [{ name: 'shop', url: server.url }],
      rules: [{ name: 'any-key', metric: 'keys', above: 0 }],
      receivers: [{ name: 'ops', type: 'webhook', url: hook.url, secret: 'secret' }],
    },
  });
  await until(
    'the first poll',
    async () => (await app.api('GET', '/targets')).body.targets[0].status === 'up',
  );

  const [totals, afterPoll]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    // The last all-clear came just after a poll, so the first rounds are the worst case.
    await sleep((Math.max(0, round - 1) / rounds) * POLL_MS);
    const crossedAt = Date.now();
    await server.client.set('key', 1);
    const { at, firedAt } = await until('firing', () => hook.notices()[2 * round]);
    totals.push(at - crossedAt);
    afterPoll.push(at - firedAt);
    await server.client.del('key');
    await until('resolved', () => hook.notices()[2 * round + 1]);
  }
  report(`Threshold to webhook at a 1 s poll, worst of ${rounds}`, Math.max(...totals), 'ms', {
    atMost: POLL_MS + 250,
  });
  report('Poll to webhook, median', percentile(afterPoll, 0.5), 'ms');
  report('Poll to webhook, worst', Math.max(...afterPoll), 'ms', { atMost: 250 });
  await app.stop();
  await Promise.all([server.stop(), hook.stop()]);
}

/** Alerts fire and resolve while their receiver is down, and Cachescope is killed in the midst of each. */
export async function crash(count = 500) {
  const server = await startServer();
  const port = await getPort({ host: '127.0.0.1' });
  const targets = Array.from({ length: Math.ceil(count / 10) }, (_, i) => ({
    name: `cache-${i}`,
    url: server.url,
  }));
  const total = 10 * targets.length;
  const config: ConfigInput = {
    targets,
    rules: Array.from({ length: 10 }, (_, i) => ({ name: `keys-${i}`, metric: 'keys', above: 0 })),
    receivers: [{ name: 'ops', type: 'webhook', url: `http://127.0.0.1:${port}` }],
  };
  let app = await startApp({ config });
  const firing = async () =>
    (await app.api('GET', '/alerts')).body.alerts.filter(({ state }: { state: string }) => state === 'firing')
      .length;
  const killWhen = async (isUnderWay: (firing: number) => boolean) => {
    const seen = await until('the change to begin', async () => {
      const now = await firing();
      return isUnderWay(now) && { now };
    });
    await app.stop('SIGKILL');
    report('Killed with', seen.now, `of ${total} alerts firing`);
    app = await startApp({ config, dataDir: app.dataDir });
  };

  await until('every target to be up', async () =>
    (await app.api('GET', '/targets')).body.targets.every(
      ({ status }: { status: string }) => status === 'up',
    ),
  );
  await server.client.set('key', 1);
  await killWhen((now) => now > total / 3);
  await until('all to fire', async () => (await firing()) === total);
  await server.client.del('key');
  await killWhen((now) => now < (2 * total) / 3);
  await until('all to resolve', async () => (await firing()) === 0);

  const hook = await startHookServer(port);
  await until(
    'an empty queue',
    async () => (await app.api('GET', '/receivers')).body.receivers[0].waiting === 0,
    120_000,
  );
  const kinds = new Map<string, string[]>();
  for (const { rule, target, kind } of hook.notices()) {
    kinds.set(`${rule} ${target}`, [...(kinds.get(`${rule} ${target}`) ?? []), kind]);
  }
  const orders = [...kinds.values()].map((list) => list.join(' '));
  report(
    'Alerts that arrived as firing and then resolved',
    orders.filter((order) => /^(firing )+(resolved ?)+$/.test(order)).length,
    `of ${total}`,
    { atLeast: total },
  );
  report(
    'Notices beyond two for each alert',
    hook.notices().length - 2 * total,
    `in ${hook.requests.length} requests`,
  );
  await app.stop();
  await Promise.all([server.stop(), hook.stop()]);
}
