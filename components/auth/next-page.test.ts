import { expect, it } from 'vitest';
import { nextPage } from './next-page';

it('keeps a page of this site with its query', () => {
  expect(nextPage('/targets/shop?from=1&to=2')).toBe('/targets/shop?from=1&to=2');
});

it.each([undefined, '', 'https://example.test', '//example.test', '/\\example.test', '/\t/example.test'])(
  'goes to the overview for %j',
  (wanted) => expect(nextPage(wanted)).toBe('/'),
);
