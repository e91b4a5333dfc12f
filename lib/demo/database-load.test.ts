import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createDatabase } from './database';
import type { Incident } from './incidents/incident';
import { penetration } from './incidents/penetration';
import { stampede } from './incidents/stampede';
import { startServer, type TestServer } from '@/lib/testing/servers';

let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

/** The queries that up to 200 simultaneous requests of each stream cause. */
async function queriesOf(incident: Incident, remedied: boolean) {
  const database = createDatabase();
  const query = vi.spyOn(database, 'query');
  const shop = { redis: server.client, port: server.port, database, cacheOptions: { timeoutMs: 30_000 } };
  const { streams, cleanUp } = await incident.begin(shop, remedied);
  for (const { perSec, run } of streams)
    await Promise.all(Array.from({ length: Math.min(200, Math.ceil(perSec)) }, run));
  await cleanUp();
  expect(await server.client.dbsize()).toBe(0);
  return query.mock.calls.length;
}

test('in a stampede every visitor queries the database, and with the kit only one', async () => {
  expect(await queriesOf(stampede, false)).toBe(200);
  expect(await queriesOf(stampede, true)).toBe(1);
});

test('every guessed coupon reaches the database, and with the Bloom filter hardly any', async () => {
  expect(await queriesOf(penetration, false)).toBe(200);
  expect(await queriesOf(penetration, true)).toBeLessThan(15);
});
