import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigInput } from '@/lib/config/schema';
import { startApp, type App } from '@/lib/testing/app';
import { until } from '@/lib/testing/until';
import { percentile, report, timeMs } from '../harness';

/** The built product, watching `url` as the target `shop`. */
export async function watch(url: string, config: ConfigInput = {}): Promise<App> {
  const app = await startApp({
    config: { targets: [{ name: 'shop', url }], sampling: { every: 'off' }, ...config },
  });
  await until('the target', async () => (await app.api('GET', '/targets')).body.targets[0].status === 'up');
  return app;
}

/** Asks the API for something small 20 times a second, until the result is called to report how long that took. */
export function askMeanwhile(app: App) {
  const times: number[] = [];
  let isAsking = true;
  const asking = (async () => {
    for (; isAsking; await sleep(50)) times.push(await timeMs(() => app.api('GET', '/targets')));
  })();
  asking.catch(() => {});
  return async (what: string) => {
    isAsking = false;
    await asking;
    report(`${what}: other answers meanwhile, p99 of ${times.length}`, percentile(times, 0.99), 'ms', {
      atMost: 100,
    });
  };
}
