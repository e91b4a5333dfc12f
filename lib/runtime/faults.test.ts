import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { expect, test } from 'vitest';
import { runCli, startApp, type App } from '@/lib/testing/app';
import { started } from '@/lib/testing/cleanup';
import { contents, fill, idOf, recentItems, trimsOf } from '@/lib/testing/feeds';
import { CAN_FILL_DISK, fillDisk, freeDisk, ON_FULL_DISK } from '@/lib/testing/full-disk';
import { startHookServer } from '@/lib/testing/hook-server';
import { startServer } from '@/lib/testing/servers';
import { tempDir } from '@/lib/testing/temp-dir';
import { until } from '@/lib/testing/until';

// The built product in a process of its own, because these faults strike the whole process.
const USER = { username: 'ops', password: 'correct horse' };

/** One feed, and a rule that fires on any second key. */
async function startShop() {
  const [server, hook] = await Promise.all([started(startServer()), started(startHookServer())]);
  await fill(server.client, 'feed', recentItems(2000));
  const config = {
    targets: [{ name: 'shop', url: server.url }],
    rules: [{ name: 'crowded', metric: 'keys', above: 1 }],
    receivers: [{ name: 'ops', type: 'webhook' as const, url: hook.url }],
  };
  const options = { config, dataDir: tempDir() };
  const app = await started(startApp(options));
  await until('the first poll', async () => (await sampleTimes(app)).length > 0);
  return { server, hook, options, app };
}

const sampleTimes = async ({ api }: App): Promise<number[]> => {
  const { t, series } = (await api('GET', '/targets/shop/series?metrics=up')).body;
  return t.filter((_: number, i: number) => series.up[i] !== null);
};
const problems = async ({ api }: App) => (await api('GET', '/status')).body.problems.join('\n');

async function signIn({ api }: App) {
  const { headers } = await api('POST', '/session', USER, {});
  return { cookie: headers.get('set-cookie')!.split(';')[0]!, 'sec-fetch-site': 'same-origin' };
}

test.runIf(CAN_FILL_DISK)(
  'on a full disk it watches and alerts, changes nothing, and catches up',
  async () => {
    const { server, hook, options, app } = await startShop();
    await app.api('POST', '/users', { name: USER.username, password: USER.password, role: 'admin' });
    const [earlier, leaving] = await Promise.all([signIn(app), signIn(app)]);
    const trims = trimsOf(app.api);
    const { trimId } = await trims.preview({ id: idOf('feed'), keepNewest: 10 });

    fillDisk(app);
    const filledAt = Date.now();
    await server.client.set('second', 1);
    await expect.poll(hook.notices).toMatchObject([{ kind: 'firing', rule: 'crowded' }]);
    await expect.poll(() => problems(app)).toMatch(/Saving history.*is full[^]*Alerts cannot be stored/);
    await expect(trims.run(trimId)).rejects.toThrow(/507.*disk is full/);
    expect(await server.client.zcard('feed')).toBe(2000);
    await app.api('DELETE', '/session', undefined, leaving);
    const statuses = [earlier, await signIn(app), leaving].map(
      async (headers) => (await app.api('GET', '/targets', undefined, headers)).status,
    );
    expect(await Promise.all(statuses)).toEqual([200, 200, 401]);
    const seen = await sampleTimes(app);
    expect(seen.at(-1)).toBeGreaterThan(filledAt);

    freeDisk(app);
    await expect.poll(() => problems(app)).toBe('');
    expect(await trims.run(trimId)).toMatchObject({ state: 'done', removed: 1990 });
    await app.stop('SIGKILL');
    const again = await started(startApp(options));
    expect(await sampleTimes(again)).toEqual(expect.arrayContaining(seen));
    expect((await again.api('GET', '/deliveries')).body.deliveries).toMatchObject([{ state: 'sent' }]);
    expect(hook.requests).toHaveLength(1);
  },
);

test.runIf(CAN_FILL_DISK)('it starts on a full disk, and can be backed up once there is room', async () => {
  const { server, hook, options, app } = await startShop();
  const seen = await sampleTimes(app);
  await app.stop();
  await server.client.set('second', 1);

  const again = await started(startApp({ ...options, launcher: ON_FULL_DISK }));
  await expect.poll(hook.notices).toHaveLength(1);
  await expect.poll(() => problems(again)).toContain('is full');
  expect(await sampleTimes(again)).toEqual(expect.arrayContaining(seen));

  freeDisk(again);
  await expect.poll(() => problems(again)).toBe('');
  const copy = path.join(tempDir(), 'backup');
  expect(await runCli(['backup', copy, '--data-dir', again.dataDir])).toMatchObject({ code: 0 });
  const restored = await started(startApp({ ...options, dataDir: copy }));
  expect(await sampleTimes(restored)).toEqual(expect.arrayContaining(seen));
  expect((await restored.api('GET', '/alerts')).body.alerts).toMatchObject([{ state: 'firing' }]);
});

test('SIGTERM waits for no scan, trim, browser or receiver, and loses nothing of theirs', async () => {
  const { server, hook, options, app } = await startShop();
  const before = await contents(server.client, 'feed');
  hook.reply = () => null;
  await server.client.set('second', 1);
  await expect.poll(hook.notices).toHaveLength(1);
  const { trimId } = await trimsOf(app.api).preview({ id: idOf('feed'), keepNewest: 10 });

  // The pause outlasts the test, so a stop that waited for any of these would never end.
  await server.client.call('CLIENT', 'PAUSE', 600_000, 'WRITE');
  expect(await trimsOf(app.api).start(trimId, 'run')).toMatchObject({ state: 'running' });
  await until('the trim to wait', async () => (await server.client.info()).includes('blocked_clients:1'));
  expect((await app.api('POST', '/targets/shop/keyspace/scan')).body.job.state).toBe('running');
  const browser = net.connect(app.port, '127.0.0.1').on('error', () => {});
  await once(browser, 'connect');
  browser.write('GET /api/health HTTP/1.1\r\nHost: half-sent');
  expect(await app.stop('SIGTERM')).toMatchObject({ code: 0 });

  await server.client.call('CLIENT', 'UNPAUSE');
  hook.reply = () => ({});
  const again = await started(startApp(options));
  await expect.poll(() => hook.requests.length).toBe(2);
  expect(hook.requests[1]!.body).toBe(hook.requests[0]!.body);
  expect(await trimsOf(again.api).get(trimId)).toMatchObject({ state: 'interrupted' });
  expect(await contents(server.client, 'feed')).toEqual(before);
  expect((await again.api('GET', '/targets/%zz')).body.error.code).toBe('invalid');
});
