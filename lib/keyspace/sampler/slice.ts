import calculateSlot from 'cluster-key-slot';
import { SLOTS, splitCursor, tablePosition } from '@/lib/keyspace/cursor';
import type { Page } from '@/lib/keyspace/reader';
import type { KeyRecord, SliceRecord } from '@/lib/keyspace/types';
import type { SlotMap } from './slots';

export type ScanPage = (cursor: string, atMost: number) => Promise<Page>;

/** With fewer keys than this expected before a stop, SCAN goes one bucket at a time. */
const CREEP_KEYS = 6;
/** Stopping exactly takes some twenty calls, which is too many to repeat for each of a crowd of slots. */
const MAX_EXACT_SLOTS = 8;

interface Table {
  keys: number;
  start: string;
  /** 1 once the cursor has left the table. */
  positionOf(cursor: string): number;
  /** Where the read must stop exactly, so that the same keys are in the slice each time; the last is its end. */
  stops: number[];
  isExact: boolean;
}

async function readTable(scan: ScanPage, table: Table, keep: (record: KeyRecord, position: number) => void) {
  let cursor = table.start;
  let position = 0;
  for (const stop of table.stops) {
    while (position < stop) {
      const expected = (stop - position) * table.keys;
      const count =
        stop === 1 ? Infinity : !table.isExact ? expected : expected < CREEP_KEYS ? 1 : expected / 2.5;
      const page = await scan(cursor, Math.ceil(count));
      const next = table.positionOf(page.cursor);
      // COUNT 1 ends at the first bucket with a key. If that bucket ends past the stop, it began at or past it.
      const isPast = table.isExact && count === 1 && next > stop;
      for (const record of page.records) keep(record, isPast ? stop : position);
      [cursor, position] = [page.cursor, next];
    }
  }
}

/** The first of the node's slots, except for those that hash tags have filled: of these, the first part of each. */
async function readSlots(
  scan: ScanPage,
  { owned, heavy }: SlotMap,
  stops: number[],
  keep: (record: KeyRecord, position: number) => void,
) {
  const light = owned.filter((slot) => !heavy.has(slot));
  const wanted = light.slice(0, Math.ceil(light.length * stops.at(-1)!));
  const positions = new Map(wanted.map((slot, i) => [slot, i / light.length]));
  for (let cursor = wanted[0]?.toString(); cursor !== undefined;) {
    const page = await scan(cursor, Infinity);
    for (const record of page.records) keep(record, positions.get(calculateSlot(record.key)) ?? 1);
    const slot = page.cursor === '0' ? SLOTS : splitCursor(page.cursor).slot;
    cursor = positions.has(slot) ? page.cursor : wanted.find((next) => next > slot)?.toString();
  }
  for (const [slot, keys] of heavy) {
    const positionOf = (cursor: string) => {
      const at = splitCursor(cursor);
      return cursor === '0' || at.slot !== slot ? 1 : at.position;
    };
    const table = { keys, start: String(slot), positionOf, stops, isExact: heavy.size <= MAX_EXACT_SLOTS };
    await readTable(scan, table, (record, position) =>
      keep(record, calculateSlot(record.key) === slot ? position : 1),
    );
  }
}

/**
 * Reads the keys in the first `fraction` of the server's scan order, each once. That order is fixed while the server
 * runs, so these are the same possible keys each time, as are those below `stableFraction` among them.
 */
export async function readSlice(
  scan: ScanPage,
  { keys, fraction, stableFraction }: { keys: number; fraction: number; stableFraction: number },
  slots: SlotMap | null,
): Promise<SliceRecord[]> {
  const records = new Map<string, SliceRecord>();
  const keep = (record: KeyRecord, position: number) => {
    if (position < fraction) records.set(record.key.toString('latin1'), Object.assign(record, { position }));
  };
  const stops = [stableFraction, fraction];
  const positionOf = (cursor: string) => (cursor === '0' ? 1 : tablePosition(BigInt(cursor)));
  if (slots) await readSlots(scan, slots, stops, keep);
  else await readTable(scan, { keys, start: '0', positionOf, stops, isExact: true }, keep);
  return [...records.values()];
}
