// Fifty browsers would take both cores. So one real tab is watched, and the viewers repeat its requests.
import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import { CHROMIUM, locate } from '@/bin/setup/programs.js';
import { ADMIN_TOKEN } from '@/lib/testing/api';
import type { App } from '@/lib/testing/app';
import { timeMs } from '../harness';

const SETTLE_MS = 7000;
const RECORD_MS = 10_000;
const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };

export interface Tab {
  target: string | null;
  requests: { afterMs: number; sentAt: number; url: string }[];
}

/** What an open page asks for, once it has loaded: a target's, or with null the overview. */
export async function recordTab(app: App, target: string | null): Promise<Tab> {
  const browser = await chromium.launch({ executablePath: locate(CHROMIUM) });
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, extraHTTPHeaders: headers });
  await page.goto(target ? `${app.url}/targets/${target}` : app.url);
  await sleep(SETTLE_MS);
  const [tab, start]: [Tab, number] = [{ target, requests: [] }, Date.now()];
  page.on('request', (request) => {
    const afterMs = Date.now() - start;
    if (afterMs < RECORD_MS && request.url().includes('/api/'))
      tab.requests.push({ afterMs, sentAt: Date.now(), url: request.url() });
  });
  await sleep(RECORD_MS);
  await browser.close();
  if (tab.requests.length === 0) throw new Error('The page asked for nothing.');
  return tab;
}

/** Until the last byte. The body is not unpacked, since a viewer does that on a machine of their own. */
async function get(url: URL, agent: http.Agent): Promise<void> {
  const request = http.get(url, { agent, headers: { ...headers, 'accept-encoding': 'gzip' } });
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  await once(response.resume(), 'end');
  if (response.statusCode !== 200) throw new Error(`GET ${url} answered ${response.statusCode}.`);
}

/** Sends each request at its time, whether or not the last was answered. `phase` is from 0 to 1. */
export async function replayTab(app: App, tab: Tab, target: string | null, phase: number, end: number) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 6 });
  const times: Promise<number>[] = [];
  // The golden ratio keeps viewers out of step within a second too.
  const offsetMs = phase * RECORD_MS + ((phase * 50 * 0.618) % 1) * 1000;
  const start = Date.now();
  for (let round = start - offsetMs; round < end; round += RECORD_MS) {
    for (const { afterMs, sentAt, url: recorded } of tab.requests) {
      const at = round + afterMs;
      if (at < start || at >= end) continue;
      await sleep(at - Date.now());
      const url = new URL(
        target ? recorded.replace(new RegExp(`\\b${tab.target}\\b`), target) : recorded,
        app.url,
      );
      for (const name of ['from', 'to']) {
        const time = url.searchParams.get(name);
        if (time) url.searchParams.set(name, String(Math.round(Number(time) + at - sentAt)));
      }
      times.push(timeMs(() => get(url, agent)));
    }
  }
  return Promise.all(times).finally(() => agent.destroy());
}
