import type { Info } from '@/lib/redis/info';
import type { NodeLink } from '@/lib/redis/node-link';

export const SLOTS = 16384;
const SLOT_BITS = 14n;

/** SCAN counts upwards in reversed bits, so read that way a cursor is the share of the table behind it. */
export function tablePosition(cursor: bigint): number {
  let position = 0;
  for (let rest = cursor, step = 0.5; rest > 0n; rest >>= 1n, step /= 2) if (rest & 1n) position += step;
  return position;
}

/** The cursor at 1/2, 1/4 and so on of a table, or of one slot's table. */
export function cursorAt(fraction: number, slot?: number): string {
  const cursor = 0.5 / fraction;
  return String(slot === undefined ? cursor : cursor * SLOTS + slot);
}

/** Only Redis and Valkey are known to take a cursor that they did not give out. */
export const takesAnyCursor = ({ server }: Info) => ['Redis', 'Valkey'].includes(server.product);

/** Since Redis 7.4 and Valkey 8, a cluster node has a table for each slot and scans them in turn. No command tells. */
export function scansBySlot({ latest }: NodeLink): boolean {
  if (latest?.mode !== 'cluster') return false;
  const [major = 0, minor = 0] = (latest.server.version ?? '').split('.').map(Number);
  return major > 7 || (major === 7 && minor >= 4);
}

/** The parts of a cursor on a node that scans by slot. */
export function splitCursor(cursor: string): { slot: number; position: number } {
  const value = BigInt(cursor);
  return { slot: Number(value % BigInt(SLOTS)), position: tablePosition(value >> SLOT_BITS) };
}

/** Reads how far one scan has come from its cursors. By slot it is rough: it counts from the first slot seen to the last of all. */
export function cursorPosition(link: NodeLink): (cursor: string) => number {
  if (!scansBySlot(link)) return (cursor) => tablePosition(BigInt(cursor));
  let first: number | undefined;
  return (cursor) => {
    const { slot, position } = splitCursor(cursor);
    first ??= slot;
    return (slot - first + position) / (SLOTS - first);
  };
}
