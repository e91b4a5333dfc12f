import type { Job } from '@/lib/jobs/job';
import type { JobRunner } from '@/lib/jobs/runner';
import type { WatchedTarget } from '@/lib/metrics/watched-target';
import { AppError, messageOf } from '@/lib/support/errors';
import { surveyFamily } from './survey';
import { LengthGuide } from './tally';
import type { Family } from './types';

const BACKGROUND_SHARE = 0.1;
const ASKED_SHARE = 0.5;
const MAX_IN_BACKGROUND = 4;
/** A survey scans its whole database, so a slow one is also repeated seldom. */
const REST_FACTOR = 3;
const MEASURED_LIFE_MS = 600_000;

type Result = Awaited<ReturnType<typeof surveyFamily>>;

interface Entry {
  guide: LengthGuide;
  latest: Result | null;
  measured: Result | null;
  error: string | null;
  job: Job | null;
  dueAt: number;
}

/** Keeps the latest survey of each family. An edited family is another object, and so starts afresh. */
export class Surveys {
  private readonly entries = new WeakMap<Family, Entry>();
  private inBackground = 0;

  /** With `everyMs` null, a survey runs only when asked for, and again after a trim. */
  constructor(
    private readonly jobs: JobRunner,
    private readonly everyMs: number | null,
  ) {}

  of(family: Family, now: number) {
    const { latest, measured, error } = this.entry(family);
    return {
      latest,
      error,
      measured: measured && now - measured.survey.at < MEASURED_LIFE_MS ? measured : null,
    };
  }

  /** After a trim, what was measured no longer holds. */
  outdate(family: Family): void {
    Object.assign(this.entry(family), { measured: null, dueAt: 0 });
  }

  startIfDue(target: WatchedTarget, family: Family): void {
    const entry = this.entry(family);
    const isWanted = this.everyMs !== null || (entry.latest !== null && entry.dueAt === 0);
    const isDue = isWanted && !entry.job && performance.now() >= entry.dueAt;
    if (!isDue || this.inBackground >= MAX_IN_BACKGROUND || !isAnswering(target)) return;
    const job = this.start(target, family, BACKGROUND_SHARE, false);
    this.inBackground++;
    void job.ended.then(() => this.inBackground--);
  }

  /** Takes the place of a survey that is running. */
  async now(target: WatchedTarget, family: Family, mayTouch: boolean): Promise<void> {
    if (!isAnswering(target)) throw new AppError('unavailable', 'The target is not answering right now.');
    void this.entry(family).job?.cancel();
    const job = this.start(target, family, ASKED_SHARE, mayTouch);
    await job.ended;
    if (job.state === 'failed') await job.wait();
  }

  private start({ redis, name }: WatchedTarget, family: Family, share: number, mayTouch: boolean): Job {
    const entry = this.entry(family);
    const startedAt = performance.now();
    const job = this.jobs.start({ kind: 'survey', target: name, share }, async ({ pace }) => {
      const result = await surveyFamily({ redis, db: family.db, pace }, family, entry.guide, mayTouch);
      Object.assign(entry, { latest: result, error: null }, mayTouch && { measured: result });
    });
    Object.assign(entry, { job, dueAt: Infinity });
    void job.ended.then(async () => {
      if (entry.job !== job) return;
      const now = performance.now();
      entry.job = null;
      if (entry.dueAt > 0) entry.dueAt = now + Math.max(this.everyMs ?? 0, REST_FACTOR * (now - startedAt));
      if (job.state === 'failed') entry.error = await job.wait().then(() => null, messageOf);
    });
    return job;
  }

  private entry(family: Family): Entry {
    let entry = this.entries.get(family);
    if (!entry) {
      entry = { guide: new LengthGuide(), latest: null, measured: null, error: null, job: null, dueAt: 0 };
      this.entries.set(family, entry);
    }
    return entry;
  }
}

export const isAnswering = ({ state }: WatchedTarget) => state.status === 'up' || state.status === 'degraded';
