import { transform } from 'esbuild';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import * as kit from '@/lib/cache/index';
import { started } from '@/lib/testing/cleanup';
import { startServer } from '@/lib/testing/servers';
import { KIT_SETUP, REMEDIES } from './remedies';

test('the examples on the page of remedies run against the kit', async () => {
  const { url, client } = await started(startServer());
  const source = [KIT_SETUP, ...Object.values(REMEDIES).map(({ code }) => code)]
    .join('\n')
    .replace(/^import (.*) from ('.*');/gm, 'const $1 = modules[$2];');
  const { code } = await transform(`return (async () => { ${source}; redis.disconnect(); })()`);
  const db = new Proxy({}, { get: (_, name) => () => (name === 'couponKeys' ? ['coupon:SAVE10'] : 'row') });
  const modules = { ioredis: { Redis }, 'cachescope/cache': kit };
  await new Function('modules', 'db', 'process', code)(modules, db, { env: { REDIS_URL: url } });
  expect(await client.exists('price:7', 'coupon:SAVE10', 'page:home', 'deal:today', 'user:viewed:42')).toBe(
    5,
  );
});
