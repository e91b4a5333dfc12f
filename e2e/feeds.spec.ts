import { contents, fill, idOf, recentItems } from '@/lib/testing/feeds';
import { until } from '@/lib/testing/until';
import { expect, expectAccessible, signIn, test } from './fixtures';

/** As before Redis 7.2, whichever server runs the test. */
const WITHOUT_NO_TOUCH = { 'rename-command': 'CLIENT ""' };

test('find the overgrown feed, preview, trim and undo', async ({ page, startApp, startServer }) => {
  const { client, url } = await startServer(WITHOUT_NO_TOUCH);
  for (let user = 1; user <= 20; user++)
    await fill(client, `user:views:${user}`, recentItems(user === 7 ? 3000 : 40));
  await client.zadd('user:views:7', Date.now() + 1, '{"action":"<img src=x>","n":9007199254740993}');
  const before = await contents(client, 'user:views:7');
  const app = await startApp({ config: { targets: [{ name: 'shop', url }], sampling: { every: '1s' } } });
  await signIn(page, app);
  // A browser logs each refusal as an error, so the pages ask for consent first, and for nothing forbidden.
  const refused: string[] = [];
  page.on('response', (reply) => [403, 409].includes(reply.status()) && refused.push(reply.url()));

  await page.goto(`${app.url}/targets/shop/feeds`);
  await page.getByRole('button', { name: 'Declare with a cap of 100' }).click();
  const family = page.getByRole('region', { name: 'user:views:*' });
  await family.getByRole('button', { name: 'Measure' }).click();
  await expect(page.getByRole('dialog')).toContainText('resets the LRU age');
  await page.getByRole('button', { name: 'Go ahead' }).click();
  await expect(family.getByRole('row').nth(1)).toContainText(/user:views:7.*3,001/);
  await expect(family).toContainText('Over its cap');
  await expectAccessible(page);

  await family.getByRole('link', { name: 'user:views:7' }).click();
  await page.getByRole('button', { name: 'Open it' }).click();
  const items = page.getByRole('table', { name: 'Items' });
  await expect(items.getByRole('row').nth(1)).toContainText('<img src=x>9007199254740993');
  await expect(items.getByRole('columnheader', { name: 'product' })).toBeVisible();
  await page.getByRole('button', { name: 'Older' }).click();
  await expect(items.getByRole('row').nth(1)).toContainText('2950');
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Trim', exact: true }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Keep the newest').fill('0');
  await dialog.getByRole('button', { name: 'Preview' }).click();
  await expect(dialog.getByRole('checkbox', { name: /empties this feed/ })).not.toBeChecked();
  await expect(dialog.getByRole('button', { name: 'Remove 3,001 items' })).toBeDisabled();
  await dialog.getByLabel('Keep the newest').fill('100');
  await page.keyboard.press('Enter');
  await expect(dialog.getByRole('list', { name: 'The first items that go' })).toContainText('"n":2900');
  await expectAccessible(page);
  expect(await client.zcard('user:views:7')).toBe(3001);

  await dialog.getByRole('button', { name: 'Remove 2,901 items' }).click();
  await expect(dialog.getByRole('status')).toContainText('Removed 2,901 items');
  expect(await contents(client, 'user:views:7')).toEqual(before.slice(-100));
  await dialog.getByRole('button', { name: 'Done' }).click();
  await expect(page.getByRole('group', { name: 'Items' }).first()).toContainText('Within its cap');

  await page.getByRole('link', { name: 'All feeds' }).click();
  const trims = page.getByRole('region', { name: 'Trims' });
  await trims.getByRole('button', { name: 'Undo' }).click();
  await expect(trims).toContainText('Restored 2,901 items');
  expect(await contents(client, 'user:views:7')).toEqual(before);

  await trims.getByRole('button', { name: 'Discard backup' }).click();
  await dialog.getByRole('button', { name: 'Discard backup' }).click();
  await expect(trims).toContainText('It has no backup');

  await test.step('filter, and remove one item', async () => {
    await page.goto(`${app.url}/targets/shop/feeds/feed?id=${idOf('user:views:7')}&db=0`);
    await page.getByRole('button', { name: 'Open it' }).click();
    await page.getByRole('searchbox').fill('"N":17,');
    await page.keyboard.press('Enter');
    await expect(items.getByRole('row')).toHaveCount(2);
    await items.getByRole('button', { name: 'Remove this item' }).click();
    await dialog.getByRole('button', { name: 'Remove' }).click();
    await expect(page.getByText('No match in 3,000 items')).toBeVisible();
  });

  await test.step('a viewer sees the family, but no key and no button', async () => {
    await signIn(page, app, 'viewer');
    await page.goto(`${app.url}/targets/shop/feeds`);
    await expect(family).toContainText('Without a TTL');
    await expect(page.getByRole('main')).not.toContainText('user:views:7');
    await expect(family.getByRole('button')).toHaveCount(0);
  });
  expect(refused).toEqual([]);
});

test('of many families, those over their cap come first, and the rest can be found', async ({
  page,
  startApp,
  startServer,
}) => {
  const { client, url } = await startServer();
  await fill(client, 'team:29:news', recentItems(500));
  const feeds = Array.from({ length: 30 }, (_, i) => ({ target: 'shop', pattern: `team:${i}:*`, cap: 10 }));
  const app = await startApp({
    config: { targets: [{ name: 'shop', url }], sampling: { every: 'off' }, feeds },
  });
  await until('the target', async () => (await app.api('GET', '/targets/shop')).body.status === 'up');
  const { families } = (await app.api('GET', '/targets/shop/feeds')).body;
  await app.api('POST', `/targets/shop/feeds/families/${families[29].id}/survey`, {
    exact: true,
    confirm: true,
  });
  await signIn(page, app);
  const unbounded: string[] = [];
  page.on('request', (request) => /v1.*\/feeds$/.test(request.url()) && unbounded.push(request.url()));
  await page.goto(`${app.url}/targets/shop/feeds`);

  const cards = page.getByRole('region', { name: /^team:/ });
  await expect(cards).toHaveCount(20);
  await expect(cards.first()).toContainText('team:29:*Over its cap');
  await page.getByRole('button', { name: 'Show more' }).click();
  await expect(cards).toHaveCount(30);
  await page.getByRole('searchbox', { name: 'Find a family' }).fill(' TEAM:25 ');
  await expect(cards).toHaveText([/^team:25:/]);

  await page.getByRole('button', { name: 'Declare a family' }).click();
  await page.getByLabel('Pattern').fill('team:new:*');
  await page.getByLabel('Cap').fill('5');
  await page.keyboard.press('Enter');
  await expect(cards).toHaveText([/^team:new:/]);
  expect(unbounded).toEqual([]);
});
