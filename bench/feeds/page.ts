import { idOf } from '@/lib/testing/feeds';
import type { App } from '@/lib/testing/app';
import type { TestServer } from '@/lib/testing/servers';
import { until } from '@/lib/testing/until';
import { percentile, report, timeMs } from '../harness';
import { askMeanwhile, watch } from './app';

const FEEDS = '/targets/shop/feeds';
export const FAMILIES = 5000;

async function reportCall(what: string, app: App, path: string, times = 5) {
  const spans: number[] = [];
  while (spans.length < times) {
    const call = async () => {
      const { status, body } = await app.api('GET', path);
      if (status !== 200) throw new Error(JSON.stringify(body));
    };
    spans.push(await timeMs(call));
  }
  report(what, percentile(spans, 0.5), 'ms');
}

/** The calls of one feed's page. */
export async function openFeed(what: string, url: string, key: string) {
  const app = await watch(url);
  const query = `id=${idOf(key)}&confirm=true`;
  await reportCall(`${what}: length and histogram`, app, `${FEEDS}/feed?${query}`);
  await reportCall(`${what}: a page of items`, app, `${FEEDS}/feed/items?${query}`);
  await reportCall(
    `${what}: a filter that finds nothing in 50,000`,
    app,
    `${FEEDS}/feed/items?${query}&filter=zz`,
    3,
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
  await reportCall(`${what}: the feeds page's call`, app, FEEDS);
  await app.stop();
}
