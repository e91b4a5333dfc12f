import type { Job } from '@/lib/jobs/job';
import type { JobRunner } from '@/lib/jobs/runner';
import type { JobContext } from '@/lib/jobs/types';
import { scanKeys } from '@/lib/keyspace/scan-keys';
import type { NodeLink } from '@/lib/redis/node-link';
import type { RedisTarget } from '@/lib/redis/target';
import { AppError, isAppError, messageOf } from '@/lib/support/errors';
import { plural } from '@/lib/support/format';
import { FoundKeys, rowOf, type Order } from './found-keys';
import { onKey } from './key-link';
import { readRecord } from './read-facts';
import type { SearchPlan } from './search-plan';
import type { SearchView } from './types';

/** As of the latest poll, over all primaries. */
function databasesOf(redis: RedisTarget): SearchView['databases'] {
  const sizes = new Map<number, number>();
  for (const { db, keys } of redis.primaries().flatMap(({ latest }) => latest?.databases() ?? [])) {
    sizes.set(db, (sizes.get(db) ?? 0) + keys);
  }
  return [...sizes].map(([db, keys]) => ({ db, keys })).sort((a, b) => a.db - b.db);
}

/** One search. It scans every primary at once, and goes on without a node that fails. */
export class Search {
  readonly found = new FoundKeys();
  readonly job: Job;
  private readonly failures: string[] = [];
  private refused = 0;

  constructor(
    jobs: JobRunner,
    private readonly redis: RedisTarget,
    private readonly plan: SearchPlan,
    private readonly db: number | 'all',
  ) {
    this.job = jobs.start({ kind: 'key-search', target: redis.config.name }, (context) => this.run(context));
  }

  view(order: Order, offset: number, limit: number): SearchView {
    const { id, state, done, total, percent, startedAt, error } = this.job.status();
    const isFull = state === 'done' && this.found.isFull;
    const hidden = `${plural(this.refused, 'key')} could not be read: an ACL hides them, or their slot was moving.`;
    return {
      searchId: id,
      state: isFull ? 'full' : state,
      percent: isFull && total ? Math.min(99, (100 * done) / total) : percent,
      startedAt,
      now: Date.now(),
      db: this.db,
      databases: databasesOf(this.redis),
      problems: error ? [error] : [...this.failures, ...(this.refused > 0 ? [hidden] : [])],
      found: this.found.size,
      bytes: this.found.bytes,
      offset,
      keys: this.found
        .inOrder(order)
        .slice(offset, offset + limit)
        .map(rowOf),
    };
  }

  private async run(context: JobContext): Promise<void> {
    const { redis, plan } = this;
    const held = databasesOf(redis).map(({ db }) => db);
    const dbs = this.db === 'all' ? [...new Set([redis.db, ...held])] : [this.db];
    // Where a scan follows, it reports whatever is wrong.
    for (const db of dbs) await this.lookUp(db).catch((error: unknown) => plan.glob ?? Promise.reject(error));
    if (!plan.glob) return;

    const links = redis.primaries();
    if (links.length === 0) throw new AppError('unavailable', 'The target has no primary right now.');
    const weightOf = (link: NodeLink, db: number) =>
      link.latest?.databases()?.find((size) => size.db === db)?.keys ?? 1;
    const parts = links.map((link) => dbs.map((db) => ({ link, db, weight: weightOf(link, db) })));
    context.setTotal(parts.flat().reduce((sum, { weight }) => sum + weight, 0));

    const outcomes = await Promise.allSettled(
      parts.map(async (ofNode) => {
        for (const { link, db, weight } of ofNode) await this.scan(link, db, weight, context);
      }),
    );
    context.signal.throwIfAborted();
    for (const [i, outcome] of outcomes.entries()) {
      if (outcome.status === 'fulfilled') continue;
      if (outcomes.every(({ status }) => status === 'rejected')) throw outcome.reason;
      this.failures.push(`${links[i]?.address} was not searched to its end. ${messageOf(outcome.reason)}`);
    }
  }

  private async lookUp(db: number): Promise<void> {
    const { name: key, type, accepts } = this.plan;
    if (!key || !accepts(key)) return;
    try {
      const record = await onKey(this.redis, { key, db }, readRecord);
      if (!type || record.type === type) this.found.add(record, db);
    } catch (error) {
      if (!isAppError(error) || error.code !== 'not_found') throw error;
    }
  }

  private async scan(link: NodeLink, db: number, weight: number, context: JobContext): Promise<void> {
    const { glob, type, accepts } = this.plan;
    let reached = 0;
    for await (const { records, refused, position } of scanKeys(link, db, context, { match: glob!, type })) {
      for (const record of records) if (accepts(record.key)) this.found.add(record, db);
      if (this.found.isFull) return;
      this.refused += refused;
      context.advance(weight * Math.max(0, position - reached));
      reached = Math.max(reached, position);
    }
  }
}
