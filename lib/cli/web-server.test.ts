import { once } from 'node:events';
import http from 'node:http';
import { expect, test } from 'vitest';
import { ADMIN_TOKEN } from '@/lib/testing/api';
import { startApp } from '@/lib/testing/app';

test('reads, writes and pages share the sign-in and the security headers', async ({ onTestFinished }) => {
  const app = await startApp();
  onTestFinished(async () => void (await app.stop()));
  const name = 'a b/100%';
  const added = await app.api('POST', '/targets', { name, url: 'unix:///nonexistent/redis.sock' });
  const read = await app.api('GET', `/targets/${encodeURIComponent(name)}`);
  const refused = await app.api('GET', '/targets', undefined, {});
  const page = await fetch(`${app.url}/sign-in`);
  expect([added.status, read.body.name, refused.status]).toEqual([201, name, 401]);
  for (const { headers } of [added, read, refused, page]) {
    expect(headers.get('x-content-type-options')).toBe('nosniff');
    expect(headers.get('x-frame-options')).toBe('DENY');
  }

  expect((await app.api('GET', '/targets/%zz')).body.error.code).toBe('invalid');
  expect((await app.api('GET', '/connection-test')).status).toBe(405);
  const offer = http.get(`${app.url}/api/health`, { headers: { connection: 'Upgrade', upgrade: 'h2c' } });
  expect((await once(offer, 'response'))[0].resume().statusCode).toBe(200);

  for (let i = 0; i < 10; i++)
    await app.api('POST', '/targets', { name: `t${i}`, url: `unix:///nonexistent/${i}` });
  const long = await app.api('GET', '/targets', undefined, {
    authorization: `Bearer ${ADMIN_TOKEN}`,
    'accept-encoding': 'gzip',
  });
  expect([long.headers.get('content-encoding'), long.body.targets.length]).toEqual(['gzip', 11]);
});
