import { callEach, memoryFlag, rest, takeCall, type Place, type Visit } from '@/lib/feeds/each-key';
import { serverNow } from '@/lib/feeds/server-clock';
import { isReplyError } from '@/lib/redis/failures';
import type { NodeLink } from '@/lib/redis/node-link';
import type { Store } from '@/lib/store/open';
import { gather } from './gather';
import { cutArguments, spareArgument } from './read-past-cut';
import type { Batch, Outcome, Part, TrimRecord } from './records';
import { EXPIRE, REMOVE, type RemoveReply } from './scripts';
import type { TrimStore } from './trim-store';

/** The server refuses a write of a trim that reaches it later than this. */
export const WRITE_LIFE_MS = 2000;
const MAX_LATE_CALLS = 2;

export interface Work {
  place: Place;
  trim: TrimRecord;
  trims: TrimStore;
  store: Store;
}

const countOf = (parts: Part[]) => parts.reduce((total, { count }) => total + count, 0);
const deadline = async (link: NodeLink) => (await serverNow(link)) + WRITE_LIFE_MS;

function outcomeOf(part: Part, reply: RemoveReply | null, isRetry: boolean): Outcome {
  if (!reply) return { stay: Array.from({ length: part.count }, (_, i) => i) };
  const [stay, isGone, ttlMs] = reply;
  if (!isGone) return { stay };
  if (ttlMs !== -3) return { stay, emptied: { expiresAt: ttlMs < 0 ? null : Date.now() + ttlMs } };
  return isRetry && part.mayEmpty ? { stay, emptied: { expiresAt: part.expiresAt } } : { stay };
}

/** Sends the parts of a batch that have no outcome yet. Those before `retries` may have been sent before. */
async function apply({ place, trim, trims, store }: Work, batch: Batch, retries: number): Promise<void> {
  const { parts, outcomes } = batch;
  const { rule } = trim.plan;
  const visitOf = (index: number): Visit | undefined => {
    const part = parts[index];
    if (!part) return undefined;
    const { key, mayEmpty, items, count, expiresAt } = part;
    if (rule.ttl) return { key, args: [expiresAt!], items: 0 };
    return { key, args: [spareArgument(mayEmpty), items, Number(index < retries)], items: count };
  };
  const settle = (outcome: Outcome) => {
    trim.progress.changed += parts[outcomes.length]!.count - outcome.stay.length;
    outcomes.push(outcome);
  };
  const remove = async (call: Visit[]) => {
    const shared = async (link: NodeLink) => [...cutArguments(rule), memoryFlag(link), await deadline(link)];
    for (const reply of await callEach<RemoveReply>(place, REMOVE, shared, call)) {
      trim.progress.freedBytes += reply?.[3] ?? 0;
      settle(outcomeOf(parts[outcomes.length]!, reply, outcomes.length < retries));
    }
  };
  const expire = async (call: Visit[]) => {
    for (const isSet of await callEach<number>(place, EXPIRE, async (link) => [await deadline(link)], call))
      settle({ stay: isSet ? [] : [0] });
  };

  let [inFlight, lateCalls] = [0, 0];
  try {
    while (outcomes.length < parts.length) {
      const call = takeCall(place.redis, (i) => visitOf(outcomes.length + i));
      const startedAt = performance.now();
      try {
        await (rule.ttl ? expire(call) : remove(call));
        lateCalls = 0;
      } catch (error) {
        // A refusal is an answer: nothing was changed. A server that paused finds a write late.
        if (!isReplyError(error)) inFlight = call.length;
        if (!isReplyError(error) || !error.message.startsWith('LATE') || ++lateCalls > MAX_LATE_CALLS)
          throw error;
      }
      await rest(place, call, startedAt);
    }
  } finally {
    batch.sent = Math.max(retries, outcomes.length + inFlight);
    trim.progress.unconfirmed = countOf(parts.slice(outcomes.length, batch.sent));
    // If this is lost, the whole batch counts as in doubt, which is safe. So it needs no flush of its own.
    store.db.transaction(() => {
      if (trim.hasBackup) trims.saveOutcomes(trim.id, batch);
      trims.update(trim);
    })();
  }
}

/** Runs a plan from where it stands. No item is sent for removal before the disk holds it. */
export async function runTrim(work: Work): Promise<void> {
  const { place, trim, trims, store } = work;
  let seq = trims.lastSeq(trim.id);

  const last = seq > 0 ? trims.batch(trim.id, seq) : null;
  if (last && last.outcomes.length < last.parts.length) {
    trim.progress.unconfirmed = countOf(last.parts.slice(last.outcomes.length));
    store.durably(() => {
      trims.saveOutcomes(trim.id, { ...last, sent: last.parts.length });
      trims.update(trim);
    });
    await apply(work, last, last.sent);
  }

  const batches = gather(place, trim.plan.rule, (page) => trims.planPage(trim.id, page), trim.position);
  for (let next = await batches.next(); !next.done;) {
    const { parts, position } = next.value;
    // The following batch is read meanwhile, so that the server and this process do not wait for each other.
    const following = batches.next();
    following.catch(() => {});
    if (trim.hasBackup && parts.length > 0) {
      const ahead = { ...trim, position, progress: { ...trim.progress, unconfirmed: countOf(parts) } };
      store.durably(() => {
        trims.addBatch(trim.id, ++seq, parts);
        trims.update(ahead);
      });
      trim.position = position;
    }
    if (parts.length > 0) await apply(work, { seq, parts, outcomes: [], sent: 0 }, 0);
    trim.position = position;
    next = await following;
  }
}
