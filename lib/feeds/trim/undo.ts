import { visitAll, type Visit } from '@/lib/feeds/each-key';
import { select } from '@/lib/feeds/packed';
import type { Batch, Outcome, Part } from './records';
import type { Work } from './run';
import { PERSIST, RESTORE } from './scripts';

/** What `RESTORE` is to do if the key is missing. A feed whose time has run out would be gone anyway. */
function whenMissing(emptied: Outcome['emptied'], now: number): number {
  if (!emptied) return 0;
  return emptied.expiresAt === null ? -1 : Math.max(0, emptied.expiresAt - now);
}

/** A part in doubt counts as removed: restoring an item that is still there changes nothing. */
function assumed({ mayEmpty, expiresAt }: Part): Outcome {
  return mayEmpty ? { stay: [], emptied: { expiresAt } } : { stay: [] };
}

/** Last first, so that the part that emptied a feed brings its key back before the others need it. */
function visitsOf({ parts, outcomes, sent }: Batch, isTtl: boolean, now: number): Visit[] {
  return parts
    .slice(0, sent)
    .flatMap((part, index) => {
      const { stay, emptied } = outcomes[index] ?? assumed(part);
      if (stay.length === part.count) return [];
      if (isTtl) return { key: part.key, args: [part.expiresAt!], items: 1 };
      const stayed = new Set(stay);
      const { items, count } =
        stay.length > 0 ? select(part.items, (_start, _end, i) => !stayed.has(i)) : part;
      return { key: part.key, args: [items, whenMissing(emptied, now)], items: count };
    })
    .reverse();
}

async function restoreAll({ place, trim, trims }: Work): Promise<void> {
  const isTtl = trim.plan.rule.ttl !== null;
  const progress = Object.assign(trim.progress, { restored: 0, newer: 0, gone: 0 });
  /** The visits of one feed follow each other. */
  let feed: { key?: Buffer; restored: number } = { restored: 0 };
  for (let seq = trims.lastSeq(trim.id); seq > 0; seq--) {
    const visits = visitsOf(trims.batch(trim.id, seq), isTtl, Date.now());
    await visitAll<number>(place, isTtl ? PERSIST : RESTORE, [], visits, (restored, i) => {
      const { key, items } = visits[i]!;
      if (!feed.key?.equals(key)) feed = { key, restored: 0 };
      // A feed that goes in the middle of its undo takes along what was restored.
      const change = restored ?? -feed.restored;
      feed.restored += change;
      progress.restored += change;
      progress[restored === null ? 'gone' : 'newer'] += items - change;
    });
  }
}

/**
 * Always goes through the whole backup, also when it resumes, and again if a primary changed meanwhile: a replica
 * that takes over may lack writes that were answered.
 */
export async function undoTrim(work: Work): Promise<void> {
  const primaries = () =>
    work.place.redis
      .primaries()
      .map(({ address }) => address)
      .join();
  for (let before = ''; before !== primaries();) {
    before = primaries();
    await restoreAll(work);
  }
}
