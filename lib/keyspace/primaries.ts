import { isReplyError } from '@/lib/redis/failures';
import type { Info } from '@/lib/redis/info';
import type { NodeLink } from '@/lib/redis/node-link';
import type { RedisTarget } from '@/lib/redis/target';
import { AppError, messageOf } from '@/lib/support/errors';

/** The databases that hold keys. A server whose INFO does not say is asked about the one in the URL. */
export async function databasesOf(link: NodeLink, info: Info): Promise<{ db: number; keys: number }[]> {
  const listed = info.databases();
  if (listed) return listed;
  const keys = Number(await link.call(link.dial.db, ['DBSIZE']));
  return keys > 0 ? [{ db: link.dial.db, keys }] : [];
}

/** Works on all primaries at once. One that fails is named in `missing`; if all do, that is the error. */
export async function onPrimaries<T>(redis: RedisTarget, work: (link: NodeLink) => Promise<T>) {
  const links = redis.primaries();
  const outcomes = await Promise.allSettled(links.map(work));
  const results = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []));
  const failures = outcomes.flatMap((outcome, i) =>
    outcome.status === 'rejected' ? { address: links[i]!.address, error: outcome.reason as unknown } : [],
  );
  if (results.length === 0) {
    const error = failures[0]?.error;
    if (isReplyError(error)) throw new AppError('refused', `The server refused: ${error.message}`);
    throw (
      error ?? new AppError('unavailable', redis.topology.problem ?? 'The target has no primary right now.')
    );
  }
  return { results, missing: failures.map(({ address, error }) => `${address}: ${messageOf(error)}`) };
}
