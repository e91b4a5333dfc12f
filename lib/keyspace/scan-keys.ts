import type { JobContext } from '@/lib/jobs/types';
import type { NodeLink } from '@/lib/redis/node-link';
import { cursorPosition } from './cursor';
import { KeyReader, type ScanFilter } from './reader';
import type { KeyRecord } from './types';

const WINDOW_KEYS = 4096;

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

/** Every key of one database on one node that passes `filter`, each once, a paced page at a time. Pages may be empty. */
export async function* scanKeys(
  link: NodeLink,
  db: number,
  { pace }: Pick<JobContext, 'pace'>,
  filter: ScanFilter = {},
): AsyncGenerator<ScannedPage> {
  const reader = await KeyReader.open(link, db);
  const recent = new RecentKeys();
  const positionOf = cursorPosition(link);
  let next = reader.scan('0', filter);
  for (let isLast = false; !isLast;) {
    const { cursor, records, refused, busyMs } = await next;
    isLast = cursor === '0';
    await pace(link, busyMs);
    if (!isLast) {
      // The server reads the next page while we work on this one. Nobody awaits it if the caller stops early.
      next = reader.scan(cursor, filter);
      next.catch(() => {});
      await new Promise(setImmediate);
    }
    const fresh = records.filter(({ key }) => recent.isNew(key));
    yield { records: fresh, refused, position: isLast ? 1 : positionOf(cursor) };
  }
}
