import { setTimeout as sleep } from 'node:timers/promises';
import type { CDPSession, Page } from '@playwright/test';
import { report } from '@/bench/harness';
import { fasterTimers, open } from './browser';
import { withShop } from './shop';

const POLL_MS = 5000;
/** Until the page has filled its caches. */
const WARM_UP_POLLS = 60;

// The page follows the time of the target's latest poll. Each read of the target moves that on by one poll, from
// the past towards the present, so the real server answers with charts that really slide. To save time,
// the alerts, findings and status get their first answer again.
const replayPolls = (count: number) => `
  const start = Date.now() - ${count * POLL_MS};
  const send = fetch;
  Object.assign(window, { polls: 0, lastPoll: 0, seriesReads: 0 });
  const answers = new Map();
  window.fetch = async (path, options) => {
    if (typeof path !== 'string') return send(path, options);
    if (path.includes('/series?')) return seriesReads++, send(path, options);
    if (!path.endsWith('/v1/targets/shop')) {
      if (!answers.has(path)) answers.set(path, send(path, options).then((response) => response.text()));
      return new Response(await answers.get(path));
    }
    const target = await (await send(path, options)).json();
    if (polls < lastPoll) polls++;
    return Response.json({ ...target, at: start + polls * ${POLL_MS} });
  };`;

/** The script's heap by a snapshot, with compiled code apart: that grows for a long time as the browser optimises it. */
async function weighHeap(devTools: CDPSession) {
  let json = '';
  devTools.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => (json += chunk));
  await devTools.send('HeapProfiler.takeHeapSnapshot');
  const { snapshot, nodes } = JSON.parse(json);
  const fields: string[] = snapshot.meta.node_fields;
  const types: string[] = snapshot.meta.node_types[0];
  const sizeAt = fields.indexOf('self_size');
  const heap = { dataMb: 0, codeMb: 0 };
  for (let at = 0; at < nodes.length; at += fields.length) {
    const type = types[nodes[at]];
    // The browser's own objects include the record that it keeps of each request for Playwright.
    if (type !== 'native') heap[type === 'code' ? 'codeMb' : 'dataMb'] += nodes[at + sizeAt] / 1e6;
  }
  return heap;
}

async function weighAfter(page: Page, polls: number) {
  await page.evaluate(`lastPoll = ${polls}`);
  while (await page.evaluate('polls < lastPoll')) await sleep(250);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('HeapProfiler.collectGarbage');
  const { nodes, jsEventListeners: listeners } = await devTools.send('Memory.getDOMCounters');
  const reads = await page.evaluate<number>('seriesReads');
  return { ...(await weighHeap(devTools)), nodes, listeners, reads };
}

/** What an hour of polls, five seconds apart, leaves in a tab. The page's timers run 200 times as fast. */
export function hour(minutes = 60): Promise<void> {
  const total = WARM_UP_POLLS + Math.round((minutes * 60_000) / POLL_MS);
  return withShop(3_600_000 + total * POLL_MS, async (url) => {
    const { page } = await open(url, '[aria-roledescription=chart]', fasterTimers(200) + replayPolls(total));
    // With only the first row of charts on screen, the hour takes half as long.
    await page.setViewportSize({ width: 1360, height: 560 });
    const before = await weighAfter(page, WARM_UP_POLLS);
    const after = await weighAfter(page, total);
    const name = `Target page over ${minutes} minutes, sped up`;
    report(`${name}, reads of charts`, after.reads - before.reads, 'requests', { atLeast: minutes * 12 });
    report(`${name}, more data than ${before.dataMb.toFixed(1)} MB`, after.dataMb - before.dataMb, 'MB', {
      atMost: 1,
    });
    report(
      `${name}, more compiled code than ${before.codeMb.toFixed(1)} MB`,
      after.codeMb - before.codeMb,
      'MB',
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
