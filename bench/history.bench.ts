// The size of one busy node's history at full retention, and the time to answer each range through the API.
import fs from 'node:fs';
import path from 'node:path';
import { METRICS, unknownValues } from '@/lib/metrics/catalogue';
import { History } from '@/lib/metrics/history/history';
import type { TargetState } from '@/lib/metrics/types';
import { SCHEMAS } from '@/lib/runtime/runtime';
import { DATABASE_FILE, openStore } from '@/lib/store/open';
import type { Unit } from '@/lib/support/format';
import { startApp } from '@/lib/testing/app';
import { startServer } from '@/lib/testing/servers';
import { tempDir } from '@/lib/testing/temp-dir';
import { percentile, report, timeMs } from './harness';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
// With the longest range that each tier answers.
const SPANS = [
  15 * MINUTE,
  HOUR,
  5.5 * HOUR,
  6 * HOUR,
  DAY,
  33 * HOUR,
  7 * DAY,
  30 * DAY,
  83 * DAY,
  397 * DAY,
];
const FIRST_CHARTS = 'used_memory,memory_limit,evictions_per_sec,hit_percent';
// A large, busy server: every value but these differs at every poll, which is the costly case.
const STEADY =
  /^(up|nodes_down|memory_limit|connected_replicas|unevictable_percent)$|^(oom|rejected)_|_(failed|down)$/;
const TYPICAL: Record<Unit, number> = {
  bytes: 8e9,
  bytes_per_sec: 5e7,
  count: 2e6,
  per_sec: 30_000,
  percent: 70,
  ratio: 1.2,
  ms: 1,
  seconds: 1e5,
  flag: 0,
};

/** Only the last day keeps its raw samples, so earlier times are recorded just densely enough to fill their tier. */
function fill(dir: string, pollMs: number, now: number, names: string[]): void {
  const store = openStore(dir, SCHEMAS);
  const history = new History(store.db, pollMs);
  const stepAt = (at: number) => (now - at > 15 * DAY ? 30 * MINUTE : now - at > 1.1 * DAY ? 30_000 : pollMs);
  for (let at = now - 400 * DAY, count = 0; at < now; at += stepAt(at)) {
    for (const name of names) {
      const current = unknownValues();
      for (const { name: metric, unit } of METRICS)
        current[metric] = STEADY.test(metric) ? 0 : TYPICAL[unit] * (0.7 + 0.6 * Math.random());
      history.record({
        name,
        at,
        current,
        pollMs: stepAt(at),
        topology: 'standalone',
        partial: false,
      } as TargetState);
    }
    if (++count % 200 === 0) history.flush();
  }
  history.flush();
  store.close();
}

const server = await startServer();
// Two nodes, because rows that are written in turn pack less tightly than those of one.
const names = ['a', 'b'];
for (const pollMs of [5000, 1000]) {
  const [dataDir, now] = [tempDir(), Date.now()];
  fill(dataDir, pollMs, now, names);
  const megabytes = fs.statSync(path.join(dataDir, DATABASE_FILE)).size / 1e6;
  report(`history of one node, polled every ${pollMs / 1000} s`, megabytes / names.length, 'MB', {
    atMost: 25,
  });

  const app = await startApp({ dataDir, config: { targets: [{ name: 'a', url: server.url }] } });
  for (const [label, metrics] of Object.entries({ 'the first charts': FIRST_CHARTS, 'all metrics': '' })) {
    const medians: number[] = [];
    for (const span of SPANS) {
      const read = async () => {
        const { t } = (
          await app.api('GET', `/targets/a/series?metrics=${metrics}&from=${now - span}&to=${now}`)
        ).body;
        if (t.length < 100) throw new Error(`A range of ${span} ms has only ${t.length} points.`);
      };
      const times: number[] = [];
      while (times.length < 9) times.push(await timeMs(read));
      medians.push(percentile(times, 0.5));
    }
    report(`slowest range from 15 minutes to 13 months, ${label}`, Math.max(...medians), 'ms', {
      atMost: 50,
    });
  }
  await app.stop();
}
await server.stop();
