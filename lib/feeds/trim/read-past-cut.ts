import { callEach, rest, takeCall, type Place } from '@/lib/feeds/each-key';
import { CALL_WEIGHT } from '@/lib/feeds/limits';
import type { RawItem } from '@/lib/feeds/packed';
import type { Rule } from './records';
import { READ, type ReadReply } from './scripts';

export interface Reading {
  key: Buffer;
  mayEmpty: boolean;
  after: RawItem | null;
  wanted: number;
}

export interface Read {
  items: Buffer;
  /** No item past the cut follows these. */
  isEnd: boolean;
  expiresAt: number | null;
}

export const cutArguments = ({ keep, before }: Rule) => [keep ?? '', before ?? ''];
export const spareArgument = (mayEmpty: boolean) => (mayEmpty ? 0 : 1);

/** One call: the next items past the cut, lowest first, for the first one or more readings. */
export async function readPastCut(
  place: Place,
  rule: Rule,
  readingAt: (index: number) => Reading | undefined,
): Promise<Read[]> {
  const call = takeCall(place.redis, (i) => {
    const reading = readingAt(i);
    if (!reading) return undefined;
    const { key, mayEmpty, after } = reading;
    const items = Math.min(reading.wanted, CALL_WEIGHT);
    return { key, args: [spareArgument(mayEmpty), after?.score ?? '', after?.member ?? '', items], items };
  });
  const startedAt = performance.now();
  const replies = await callEach<ReadReply>(place, READ, () => cutArguments(rule), call);
  const now = Date.now();
  await rest(place, call, startedAt);
  return replies.map((reply) => {
    const [items, left, ttlMs] = reply ?? [Buffer.alloc(0), 0, -1];
    return { items, isEnd: left <= 0, expiresAt: ttlMs < 0 ? null : now + ttlMs };
  });
}
