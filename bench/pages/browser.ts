import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from '@playwright/test';
import { percentile, report } from '@/bench/harness';
import { CHROMIUM, locate } from '@/bin/setup/programs.js';
import { ADMIN_TOKEN } from '@/lib/testing/api';

export const browser = await chromium.launch({ executablePath: locate(CHROMIUM) });

// The scripts for the page are text, because tsx adds helpers to functions that the page would lack.
// The page times itself: Playwright's own waiting loads a large script into it, which would slow the load.
const timeUntilPainted = (selector: string) => `
  window.shownAt = new Promise((resolve, reject) => {
    const look = () => {
      if (performance.now() > 30000) reject(new Error('Never shown: ' + ${JSON.stringify(selector)}));
      else if (!document.querySelector(${JSON.stringify(selector)})) requestAnimationFrame(look);
      // A task that a frame's callback queues runs after that frame is painted.
      else scheduler.postTask(() => resolve(performance.now()), { priority: 'user-blocking' });
    };
    requestAnimationFrame(look);
  });`;

/** Makes every timer of the page, and so every refresh, come sooner. */
export const fasterTimers = (factor: number) => `
  for (const name of ['setTimeout', 'setInterval']) {
    const start = window[name];
    window[name] = (work, ms = 0, ...rest) => start(work, ms / ${factor}, ...rest);
  }`;

/** A tab with an empty cache. */
export async function newPage(script = ''): Promise<Page> {
  const page = await browser.newPage({
    viewport: { width: 1360, height: 900 },
    extraHTTPHeaders: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  await page.addInitScript(script);
  return page;
}

/** Loads a page in a new tab, and gives the time from the request until the selector was painted. */
export async function open(url: string, selector: string, script = '') {
  const page = await newPage(timeUntilPainted(selector) + script);
  await page.goto(url, { waitUntil: 'commit' });
  return { page, shownMs: await page.evaluate<number>('window.shownAt') };
}

export async function medianLoadMs(url: string, selector: string, runs = 3): Promise<number> {
  const times: number[] = [];
  while (times.length < runs) {
    const { page, shownMs } = await open(url, selector);
    times.push(shownMs);
    await page.close();
  }
  return percentile(times, 0.5);
}

const DRAW_MS = 300;

/**
 * Watches for a time, and on until an answer from `refreshed` has been drawn. Browsers report only tasks over
 * 50 ms, so 0 means that there was none.
 */
export async function longestTaskMs(page: Page, watchMs: number, refreshed = /\/api\//): Promise<number> {
  await page.evaluate(`
    window.longestMs = 0;
    new PerformanceObserver((list) => {
      longestMs = Math.max(longestMs, ...list.getEntries().map(({ duration }) => duration));
    }).observe({ type: 'longtask' })`);
  await Promise.all([
    page
      .waitForResponse(refreshed)
      .then((response) => response.finished())
      .then(() => sleep(DRAW_MS)),
    sleep(watchMs),
  ]);
  return page.evaluate<number>('longestMs');
}

const SETTLE_MS = 700;

/** A page's second load, and its longest task while refreshes come five times as fast. */
export async function timePage(
  name: string,
  url: string,
  selector: string,
  refreshed?: RegExp,
): Promise<void> {
  // The first load makes the server load the page's code.
  await medianLoadMs(url, selector, 1);
  const { page, shownMs } = await open(url, selector, fasterTimers(5));
  report(`${name}, shown with an empty cache`, shownMs, 'ms');
  await sleep(SETTLE_MS);
  report(`${name}, longest task while refreshing`, await longestTaskMs(page, 1500, refreshed), 'ms', {
    atMost: 100,
  });
  await page.close();
}
