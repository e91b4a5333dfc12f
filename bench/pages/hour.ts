import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { report } from '@/bench/harness';
import { fasterTimers, open } from './browser';
import { withShop } from './shop';

const POLL_MS = 5000;
/** Until the browser has compiled what it runs often, the heap grows by that code. */
const WARM_UP_POLLS = 120;

// The page follows the time of the target's latest poll. Each read of the target moves that on by one poll, from
// the past towards the present, so the real server answers with charts that really slide.
const replayPolls = (count: number) => `
  const start = Date.now() - ${count * POLL_MS};
  const send = fetch;
  Object.assign(window, { polls: 0, lastPoll: 0, seriesReads: 0 });
  window.fetch = async (path, options) => {
    const response = await send(path, options);
    if (String(path).includes('/series?')) seriesReads++;
    if (!String(path).endsWith('/v1/targets/shop')) return response;
    if (polls < lastPoll) polls++;
    return Response.json({ ...(await response.json()), at: start + polls * ${POLL_MS} });
  };`;

async function weighAfter(page: Page, polls: number) {
  await page.evaluate(`lastPoll = ${polls}`);
  while (await page.evaluate('polls < lastPoll')) await sleep(250);
  const devTools = await page.context().newCDPSession(page);
  for (let pass = 0; pass < 3; pass++) await devTools.send('HeapProfiler.collectGarbage');
  const { usedSize } = await devTools.send('Runtime.getHeapUsage');
  const { nodes, jsEventListeners: listeners } = await devTools.send('Memory.getDOMCounters');
  return { megabytes: usedSize / 1e6, nodes, listeners, reads: await page.evaluate<number>('seriesReads') };
}

/** What an hour of polls, five seconds apart, leaves in a tab. The page's timers run 200 times as fast. */
export function hour(minutes = 60): Promise<void> {
  const total = WARM_UP_POLLS + Math.round((minutes * 60_000) / POLL_MS);
  return withShop(3_600_000 + total * POLL_MS, async (url) => {
    const { page } = await open(url, '[aria-roledescription=chart]', fasterTimers(200) + replayPolls(total));
    const before = await weighAfter(page, WARM_UP_POLLS);
    const after = await weighAfter(page, total);
    const name = `Target page over ${minutes} minutes, sped up`;
    report(`${name}, reads of charts`, after.reads - before.reads, 'requests', { atLeast: minutes * 12 });
    report(
      `${name}, heap growth from ${before.megabytes.toFixed(1)} MB`,
      after.megabytes - before.megabytes,
      'MB',
      { atMost: 2 },
    );
    // Ticks and markers come and go, so these counts waver a little.
    report(`${name}, more DOM nodes than ${before.nodes}`, after.nodes - before.nodes, 'nodes', {
      atMost: 100,
    });
    report(
      `${name}, more listeners than ${before.listeners}`,
      after.listeners - before.listeners,
      'listeners',
      { atMost: 20 },
    );
    await page.close();
  });
}
