import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Db } from './migrate';
import { CHECKPOINT_PAGES, logPages } from './wal';

/** A pause as rare as this is not worth the memory of a thread. */
const RARE_MS = 10_000;

/**
 * SQLite copies its log into the database inside a commit, and waits for the disk twice. With a fleet that stopped
 * the event loop every few seconds, so another thread does it first.
 */
export class Checkpoints {
  private worker: Worker | null = null;
  private copiedAt = performance.now();
  private running: Promise<unknown> = Promise.resolve();

  /** `script` is the built `checkpoint-worker.ts`. */
  constructor(
    private readonly db: Db,
    private readonly script: string,
  ) {}

  /** Does nothing while the log is short. */
  async run(now = performance.now()): Promise<void> {
    const { total, uncopied } = logPages(this.db);
    if (total < CHECKPOINT_PAGES || uncopied === 0) return;
    const isRare = now - this.copiedAt > RARE_MS;
    this.copiedAt = now;
    if (isRare && !this.worker) return void this.db.pragma('wal_checkpoint(PASSIVE)');
    this.worker ??= new Worker(this.script, { workerData: this.db.name }).on(
      'exit',
      () => (this.worker = null),
    );
    this.worker.postMessage(null);
    await (this.running = once(this.worker, 'message'));
  }

  /** Only the last connection to close takes the log away, and that should be the server's. */
  async stop(): Promise<void> {
    await Promise.allSettled([this.running]);
    await this.worker?.terminate();
  }
}
