import { asViewer } from '@/lib/testing/api';
import { expect, expectAccessible, test } from './fixtures';

test('an incident is switched on, remedied and switched off from the panel', async ({ page, startApp }) => {
  const app = await startApp({ demo: true });
  await page.goto(app.link);
  const panel = page.getByRole('complementary', { name: 'Demo' });
  const stampede = async () =>
    (await app.api('GET', '/demo')).body.incidents.find(({ name }: any) => name === 'stampede');

  await panel.getByRole('button', { name: 'Try an incident' }).click();
  await panel.getByRole('switch', { name: 'Stampede' }).click();
  await expect.poll(stampede).toMatchObject({ on: true, remedied: false });
  await panel.getByRole('switch', { name: 'Fix it: one loader at a time' }).press('Space');
  await expect.poll(stampede).toMatchObject({ on: true, remedied: true });
  await expect(panel.getByText(/10 s peak: [1-9]/)).toBeVisible();
  await expectAccessible(page);

  const refused = await app.api('PATCH', '/demo/stampede', { on: false }, await asViewer(app.api));
  expect(refused.status).toBe(403);

  await page.keyboard.press('Escape');
  await expect(panel.getByRole('button', { name: 'Incidents: 1 on' })).toBeFocused();
  await page.keyboard.press('Enter');
  await panel.getByRole('switch', { name: 'Stampede' }).click();
  await expect(panel.getByRole('button', { name: 'Try an incident' })).toBeVisible();

  const moves = async () =>
    (await app.api('GET', '/targets/shop/series?metrics=keys')).body.markers
      .map(({ text }: any) => text)
      .filter((text: string) => text.startsWith('Demo'));
  await expect
    .poll(moves)
    .toEqual([
      'Demo: Stampede switched on',
      'Demo: Stampede fixed with one loader at a time',
      'Demo: Stampede switched off',
    ]);
});
