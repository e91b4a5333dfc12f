import { until } from '@/lib/testing/until';
import { expect, expectAccessible, signIn, test } from './fixtures';

test('a viewer sees the forecast learn, tries other sizes, and is told when it cannot work', async ({
  page,
  startApp,
  startServer,
}) => {
  const { client, url } = await startServer({ maxmemory: '16mb', 'maxmemory-policy': 'allkeys-lru' });
  const keys = Array.from({ length: 500 }, (_, id) => `product:${id}`);
  await Promise.all(keys.map((key) => client.set(key, 'x'.repeat(8000))));
  const app = await startApp({ config: { sampling: { every: '1s' }, targets: [{ name: 'shop', url }] } });
  await signIn(page, app, 'viewer');
  await page.goto(`${app.url}/targets/shop/advisor`);
  const card = page.getByRole('region', { name: 'Size forecast' });
  await expect(card).toContainText('Still learning');

  // It ends by itself when the server is stopped.
  const traffic = setInterval(() => client.touch(keys).catch(() => clearInterval(traffic)), 200);
  await until(
    'a forecast',
    async () => (await app.api('GET', '/targets/shop/sizing')).body.state === 'ready',
  );
  await page.reload();
  await expect(card).toContainText('You could halve this cache, to 8 MB');
  await expect(card).toContainText('Nothing is being evicted');

  // Four megabytes of keys, all in use, do not fit in four beside the server's own.
  await card.getByRole('slider', { name: 'Memory size' }).press('Home');
  await expect(card).toContainText('Shrinking to 4 MB would lower the hit rate from 100%');
  await card.getByText('All sizes as a table').click();
  await expect(card.getByRole('row', { name: /16 MB \(today\) 100% measured/ })).toBeVisible();
  await expectAccessible(page);

  await client.config('SET', 'maxmemory-policy', 'allkeys-lfu');
  await until(
    'the change',
    async () => (await app.api('GET', '/targets/shop/sizing')).body.state === 'unavailable',
  );
  await page.reload();
  await expect(card).toContainText('Under allkeys-lfu the server does not record when a key was last read');
});
