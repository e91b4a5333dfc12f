import { idOf } from '@/lib/testing/feeds';
import type { App } from '@/lib/testing/app';
import type { TestServer } from '@/lib/testing/servers';
import { until } from '@/lib/testing/until';
import { ok, reportCall } from '../calls';
import { report, timeMs } from '../harness';
import { askMeanwhile, watch } from './app';

const FEEDS = '/targets/shop/feeds';
export const FAMILIES = 5000;

const reportRead = (what: string, app: App, path: string) => reportCall(what, () => ok(app, 'GET', path));

/** The calls of one feed's page. */
export async function openFeed(what: string, url: string, key: string) {
  const app = await watch(url);
  const query = `id=${idOf(key)}&confirm=true`;
  await reportRead(`${what}: length and histogram`, app, `${FEEDS}/feed?${query}`);
  await reportRead(`${what}: a page of items`, app, `${FEEDS}/feed/items?${query}`);
  await reportRead(
    `${what}: a filter that finds nothing in 50,000`,
    app,
    `${FEEDS}/feed/items?${query}&filter=zz`,
  );
  await app.stop();
}

/** For feeds named `user:FAMILY:ID`, with every family declared on one target. */
export async function surveyMany(what: string, server: TestServer, feeds: number) {
  const families = Array.from({ length: FAMILIES }, (_, i) => ({
    target: 'shop',
    pattern: `user:${i}:*`,
    cap: 10,
  }));
  const app = await watch(server.url, { feeds: families, sampling: { every: '1h' } });
  const stopAsking = askMeanwhile(app);
  const isSurveyed = async () => {
    const { families: all } = (await app.api('GET', FEEDS)).body as {
      families: { survey?: { feeds: number } }[];
    };
    const counted = all.reduce((total, { survey }) => total + (survey?.feeds ?? 0), 0);
    return counted === feeds || new Promise((done) => setTimeout(done, 500, false));
  };
  report(
    `${what}: all surveyed in the background`,
    (await timeMs(() => until('surveys', isSurveyed, 300_000))) / 1000,
    's',
  );
  await stopAsking(what);
  await reportRead(`${what}: the feeds page's call`, app, `${FEEDS}?limit=20`);
  await reportRead(`${what}: the call for all of them`, app, FEEDS);
  await app.stop();
}
