import { expect, it } from 'vitest';
import { typeOfUrl } from './receiver-kinds';

it.each([
  [' https://hooks.slack.com/services/T0/B0/x ', 'slack'],
  ['https://discord.com/api/webhooks/1/x', 'discord'],
  ['https://prod-1.westeurope.logic.azure.com:443/workflows/x', 'teams'],
  ['https://open.larksuite.com/open-apis/bot/v2/hook/x', 'feishu'],
  ['https://example.com/hooks.slack.com/', undefined],
])('takes %s for %s', (url, type) => {
  expect(typeOfUrl(url)).toBe(type);
});
