import type { WatchedTarget } from '@/lib/metrics/watched-target';
import type { Db } from '@/lib/store/migrate';
import { AppError, isAppError, messageOf } from '@/lib/support/errors';
import { isAnswering } from './surveys';
import type { Trims } from './trim/trims';
import type { Family, FamilyStatus } from './types';

const ACTOR = { name: 'standing trim' };
const MAX_AT_ONCE = 4;

interface Entry {
  lastAt: number | null;
  problem: string | null;
  isRunning: boolean;
}

/**
 * Trims the families that opted in, through the same preview, backup and run as a person would. Nobody is there
 * to confirm, so it empties no feed, and holds back where the preview warns.
 */
export class StandingTrims {
  private readonly entries = new WeakMap<Family, Entry>();
  private running = 0;

  constructor(
    private readonly db: Db,
    private readonly trims: Trims,
  ) {}

  status(family: Family): FamilyStatus['standing'] {
    if (family.trimEveryMs === null) return null;
    const { lastAt, problem } = this.entry(family);
    return { lastAt, problem, nextAt: lastAt === null ? Date.now() : lastAt + family.trimEveryMs };
  }

  startIfDue(target: WatchedTarget, family: Family, isCurrent: () => boolean): void {
    const now = Date.now();
    if ((this.status(family)?.nextAt ?? Infinity) > Date.now() || !isAnswering(target)) return;
    const entry = this.entry(family);
    if (entry.isRunning || this.running >= MAX_AT_ONCE) return;
    Object.assign(entry, { lastAt: now, isRunning: true });
    this.running++;
    void this.trim(target, family, isCurrent)
      .then(() => null, explain)
      .then((problem) => {
        Object.assign(entry, { problem, isRunning: false });
        this.running--;
      });
  }

  private async trim(target: WatchedTarget, family: Family, isCurrent: () => boolean): Promise<void> {
    const { id, pattern, db, cap, maxAgeMs, scores } = family;
    target.redis.assertWritable();
    this.db
      .prepare('INSERT OR REPLACE INTO standing_trims VALUES (?, ?, ?)')
      .run(target.name, id, Date.now());
    const limits = { keepNewest: cap ?? undefined, olderThanMs: maxAgeMs ?? undefined };
    const request = { pattern, db, ...limits, jitterPercent: 0, confirm: false };
    const { trimId, willRemove } = await this.trims.preview(ACTOR, target, request, { isStanding: true });
    if (willRemove === 0 || !isCurrent()) return;
    // To declare that the scores are counts is to say that the highest should stay.
    this.trims.run(ACTOR, target, trimId, {
      confirm: scores === 'count' && ['not_times'],
      withoutBackup: false,
    });
    const { error } = await this.trims.ended(target.name, trimId);
    if (error) throw new AppError('unavailable', error);
  }

  private entry(family: Family): Entry {
    let entry = this.entries.get(family);
    if (!entry) {
      const lastAt = this.db
        .prepare<[string, string], number>('SELECT last_at FROM standing_trims WHERE target = ? AND id = ?')
        .pluck()
        .get(family.target, family.id);
      this.entries.set(family, (entry = { lastAt: lastAt ?? null, problem: null, isRunning: false }));
    }
    return entry;
  }
}

/** Viewers read this, so it leaves out the key that a refusal names. */
function explain(error: unknown): string {
  const reason = isAppError(error) ? error.details?.reason : undefined;
  if (reason === 'touch') return `${messageOf(error)} To accept that, set allowTouch on the family.`;
  if (reason === 'scores')
    return 'The scores of some feeds are not times in one unit, so they cannot be trimmed by age.';
  return messageOf(error);
}
