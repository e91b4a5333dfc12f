import type { JobContext } from '@/lib/jobs/types';
import type { NodeLink } from '@/lib/redis/node-link';
import { cursorPosition, scansBySlot } from './cursor';
import { KeyReader, type ScanFilter } from './reader';
import { nextTurn } from '@/lib/jobs/turns';
import type { KeyRecord } from './types';

const WINDOW_KEYS = 4096;
const WHOLE = [{ cursor: '0', from: 0, to: 1 }];
const HALVES = [
  { cursor: '0', from: 0, to: 0.5 },
  { cursor: '1', from: 0.5, to: 1 },
];

/**
 * SCAN repeats a key only when the table has shrunk under it, and then only from the buckets just behind the cursor.
 * So remembering the latest keys counts each once, in bounded memory.
 */
export class RecentKeys {
  private current = new Set<string>();
  private previous = new Set<string>();

  isNew(key: Buffer): boolean {
    const text = key.toString('latin1');
    if (this.current.has(text) || this.previous.has(text)) return false;
    if (this.current.size === WINDOW_KEYS) [this.previous, this.current] = [this.current, new Set()];
    this.current.add(text);
    return true;
  }
}

export interface ScannedPage {
  records: KeyRecord[];
  refused: number;
  /** How much of this database on this node is behind us, from 0 to 1. It is good under a filter too. */
  position: number;
}

/**
 * Every key of one database on one node that passes `filter`, each once, a paced page at a time. Pages may be empty.
 * With `inHalves`, a second cursor starts in the middle, so that the server never waits for us. With `usageEvery`,
 * only one page in so many has idle times.
 */
export async function* scanKeys(
  link: NodeLink,
  db: number,
  { pace }: Pick<JobContext, 'pace'>,
  filter: ScanFilter = {},
  { inHalves = false, usageEvery = 1 } = {},
): AsyncGenerator<ScannedPage> {
  const reader = await KeyReader.open(link, db);
  const recent = new RecentKeys();
  const positionOf = cursorPosition(link);
  let pages = 0;
  const ask = (cursor: string) => {
    const page = reader.scan(cursor, { ...filter, withoutUsage: pages++ % usageEvery > 0 });
    // Nobody awaits it if the caller stops early.
    page.catch(() => {});
    return page;
  };
  const parts = inHalves && !scansBySlot(link) ? HALVES : WHOLE;
  const waiting = parts.map(({ cursor, from, to }) => ({ page: ask(cursor), from, to }));
  /** The first keys of the second half, which the last page of the first half may run into. */
  const border = new Set<string>();
  let position = 0;

  for (let part = waiting.shift(); part; part = waiting.shift()) {
    const { cursor, records, refused, busyMs } = await part.page;
    const reached = cursor === '0' ? part.to : Math.min(part.to, positionOf(cursor));
    const isLast = cursor === '0' || (part.to < 1 && reached === part.to);
    position += reached - part.from;
    await pace(link, busyMs);
    if (!isLast) {
      // The server reads the next page while we work on this one.
      waiting.push({ page: ask(cursor), from: reached, to: part.to });
      await nextTurn();
    }
    let fresh = records.filter(({ key }) => recent.isNew(key));
    if (part.to < 1 && isLast) fresh = fresh.filter(({ key }) => !border.has(key.toString('latin1')));
    else if (parts === HALVES && part.to === 1 && border.size < WINDOW_KEYS)
      for (const { key } of fresh) border.add(key.toString('latin1'));
    yield { records: fresh, refused, position: waiting.length === 0 ? 1 : position };
  }
}
