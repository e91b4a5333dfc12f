// The pages in a real browser. Arguments: how many targets (1000), and seconds to watch each page (20).
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { chromium, type Page } from '@playwright/test';
import { CHROMIUM, locate } from '@/bin/setup/programs.js';
import { METRIC_NAMES } from '@/lib/metrics/catalogue';
import { History } from '@/lib/metrics/history/history';
import type { TargetState } from '@/lib/metrics/types';
import { SCHEMAS } from '@/lib/runtime/runtime';
import { openStore } from '@/lib/store/open';
import { ADMIN_TOKEN } from '@/lib/testing/api';
import { startApp, type AppOptions } from '@/lib/testing/app';
import { startServer } from '@/lib/testing/servers';
import { tempDir } from '@/lib/testing/temp-dir';
import { args, percentile, report, timeMs } from './harness';

const [targetCount = 1000, watchSeconds = 20] = args.map(Number);
const server = await startServer({ maxmemory: '8mb', 'maxmemory-policy': 'allkeys-lru' });
const traffic = setInterval(() => {
  const key = `k:${Math.floor(Math.random() * 2000)}`;
  server.client.pipeline().get(key).set(key, Buffer.alloc(20_000)).exec().catch(console.error);
}, 10);
const browser = await chromium.launch({ executablePath: locate(CHROMIUM) });

/** Each page has an empty cache. */
function newPage(): Promise<Page> {
  return browser.newPage({
    viewport: { width: 1360, height: 900 },
    extraHTTPHeaders: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
}

async function withApp(options: AppOptions, measure: (url: string) => Promise<void>) {
  const app = await startApp(options);
  await measure(app.url).finally(app.stop);
}

/** A data directory with a noisy hour behind it, so that every chart has all its points and its band. */
function withLastHour(name: string): string {
  const dir = tempDir();
  const store = openStore(dir, SCHEMAS);
  const history = new History(store.db, 1000);
  for (let at = Date.now() - 3_600_000; at < Date.now(); at += 1000) {
    const current = Object.fromEntries(METRIC_NAMES.map((metric) => [metric, 50 + 50 * Math.random()]));
    history.record({
      name,
      at,
      current,
      pollMs: 1000,
      topology: 'standalone',
      partial: false,
    } as TargetState);
  }
  history.flush();
  store.close();
  return dir;
}

async function medianLoadMs(url: string, selector: string): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < 5; run++) {
    const page = await newPage();
    await page.goto(url, { waitUntil: 'commit' });
    const shownAt = await page.waitForFunction(
      (css) => document.querySelector(css) && performance.now(),
      selector,
    );
    times.push(Number(await shownAt.jsonValue()));
    await page.close();
  }
  return percentile(times, 0.5);
}

/** Browsers report only tasks over 50 ms, so 0 means that there was none. */
function longestTaskMs(page: Page): Promise<number> {
  return page.evaluate(async (ms) => {
    let longest = 0;
    new PerformanceObserver((list) => {
      longest = Math.max(longest, ...list.getEntries().map(({ duration }) => duration));
    }).observe({ type: 'longtask' });
    await new Promise((resolve) => setTimeout(resolve, ms));
    return longest;
  }, watchSeconds * 1000);
}

async function heapMb(page: Page): Promise<number> {
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('HeapProfiler.collectGarbage');
  return (await devTools.send('Runtime.getHeapUsage')).usedSize / 1e6;
}

const config = { targets: [{ name: 'shop', url: server.url }] };
await withApp({ config, dataDir: withLastHour('shop') }, async (url) => {
  const page = await newPage();
  const scripts: Promise<Buffer>[] = [];
  page.on('response', (response) => response.url().endsWith('.js') && scripts.push(response.body()));
  await page.goto(`${url}/targets/shop`);
  await page
    .getByText(/evicting \d/i)
    .first()
    .waitFor();
  const gzipped = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
  report('Target page, script gzipped', gzipped / 1000, 'kB', { atMost: 300 });

  report('Target page, longest task while refreshing each second', await longestTaskMs(page), 'ms', {
    atMost: 100,
  });
  const heapBefore = await heapMb(page);
  await sleep(watchSeconds * 1000);
  report(
    `Target page, heap growth in ${watchSeconds} further refreshes`,
    (await heapMb(page)) - heapBefore,
    'MB',
  );

  // A headless browser never hides a tab, so the page is told that it is hidden.
  await page.evaluate(
    `Object.defineProperties(document, { hidden: { value: true }, visibilityState: { value: 'hidden' } })`,
  );
  await sleep(2000);
  let requests = 0;
  page.on('request', () => requests++);
  await sleep(6000);
  report('Target page, requests while hidden', requests, 'in 6 s', { atMost: 0 });
  await page.close();

  const chartsMs = await medianLoadMs(`${url}/targets/shop`, '.recharts-curve');
  report('Target page, charts shown with an empty cache', chartsMs, 'ms', { atMost: 1000 });
});

const targets = Array.from({ length: targetCount }, (_, index) => ({
  name: `cache-${index}`,
  url: server.url,
}));
await withApp({ config: { targets, poll: { every: '5s' } } }, async (url) => {
  const name = `Overview of ${targetCount} targets`;
  const page = await newPage();
  await page.goto(url);
  await page.getByRole('list', { name: 'Targets' }).waitFor();
  report(`${name}, longest task while refreshing`, await longestTaskMs(page), 'ms', { atMost: 100 });
  const last = `cache-${targetCount - 1}`;
  const searchMs = await timeMs(async () => {
    await page.getByLabel('Search targets').fill(last);
    await page.locator(`[aria-label=Targets] a[href$="${last}"]`).waitFor();
  });
  report(`${name}, search`, searchMs, 'ms');
  await page.close();
  report(`${name}, shown with an empty cache`, await medianLoadMs(url, '[aria-label=Targets]'), 'ms');
});

clearInterval(traffic);
await browser.close();
await server.stop();
