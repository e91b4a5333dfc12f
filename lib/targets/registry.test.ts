import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { started } from '@/lib/testing/cleanup';
import { startTestRuntime } from '@/lib/testing/runtime';
import { startServer } from '@/lib/testing/servers';

const SECRET = 'hunter2-secret';

test('a saved target survives a restart, and its password is in no reply, log entry or file', async () => {
  const server = await started(startServer({ requirepass: SECRET }));
  const first = startTestRuntime();
  const added = await first.api('POST', '/targets', {
    name: 'a/b c',
    url: `redis://:${SECRET}@${server.address}`,
  });
  expect(added).toMatchObject({
    status: 201,
    body: { settings: { url: server.url }, stored: { password: true } },
  });
  await first.stop();

  const second = await started(startTestRuntime({}, { dataDir: first.dataDir }));
  await second.untilTarget('a/b c');
  const replies = await Promise.all(
    ['/targets', '/targets/a%2Fb%20c/settings'].map((p) => second.api('GET', p)),
  );
  const files = fs
    .readdirSync(first.dataDir)
    .map((name) => fs.readFileSync(path.join(first.dataDir, name), 'latin1'));
  expect(JSON.stringify([added, replies, second.runtime.audit.list(), files])).not.toContain(SECRET);
});

test('an edit keeps the password, unless it would go to another host', async () => {
  const [server, other] = await Promise.all([1, 2].map(() => started(startServer({ requirepass: SECRET }))));
  const { api, untilTarget } = await started(startTestRuntime());
  await api('POST', '/targets', { name: 't', url: server!.url, password: SECRET });
  await api('PUT', '/targets/t', { name: 't', url: `${server!.url}/1`, readOnly: true });
  expect((await untilTarget('t')).readOnly).toBe(true);

  const isLent = async (settings: object) =>
    (await api('POST', '/connection-test?existing=t', settings)).body.ok;
  expect(await isLent({ url: server!.url })).toBe(true);
  expect(await isLent({ url: other!.url })).toBe(false);
  expect(await isLent({ url: server!.url, addressMap: { a: other!.address } })).toBe(false);
  expect((await api('PUT', '/targets/t', { name: 't', url: other!.url })).body.stored.password).toBe(false);
  await untilTarget('t', ({ error }) => error === 'The server needs a password.');
});

test('a target from the file cannot be changed, and a removed one takes its connection and history along', async () => {
  const server = await started(startServer());
  const { api, nextPolls } = await started(
    startTestRuntime({ targets: [{ name: 'file', url: server.url }] }),
  );
  for (const [method, url] of [
    ['PUT', '/targets/file'],
    ['DELETE', '/targets/file'],
    ['POST', '/targets'],
  ] as const) {
    expect((await api(method, url, { name: 'file', url: server.url })).status).toBe(409);
  }
  await api('POST', '/targets', { name: 't', url: server.url });
  await nextPolls('t', 2);
  await api('DELETE', '/targets/t');
  const removedAt = Date.now();
  await expect.poll(() => server.client.info('clients')).toContain('connected_clients:2');
  await api('POST', '/targets', { name: 't', url: server.url });
  expect((await api('GET', `/targets/t/series?to=${removedAt - 1}`)).body.t).toEqual([]);
});
