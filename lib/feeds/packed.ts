// Items travel as member, score, member, score… in MessagePack strings. A script packs and unpacks that in C,
// and it is stored as it came, so no member or score is ever converted on its way to the backup and back.

export interface RawItem {
  member: Buffer;
  score: string;
}

const HEADER_BYTES: Record<number, number | undefined> = { 0xd9: 2, 0xda: 3, 0xdb: 5 };

/** Where the text of the string at `at` begins. */
const textStart = (packed: Buffer, at: number) => at + (HEADER_BYTES[packed[at]!] ?? 1);

function stringEnd(packed: Buffer, at: number): number {
  const head = packed[at]!;
  if (head < 0xc0) return at + 1 + (head & 0x1f);
  const start = textStart(packed, at);
  return start + packed.readUIntBE(at + 1, start - at - 1);
}

export const itemEnd = (packed: Buffer, at: number) => stringEnd(packed, stringEnd(packed, at));

/** Item `i` lies from `bounds[i]` to `bounds[i + 1]`. */
export function itemBounds(packed: Buffer): number[] {
  const bounds = [0];
  for (let at = 0; at < packed.length;) bounds.push((at = itemEnd(packed, at)));
  return bounds;
}

export function memberBytes(packed: Buffer, at: number): number {
  return stringEnd(packed, at) - textStart(packed, at);
}

export function itemAt(packed: Buffer, at: number): RawItem {
  const middle = stringEnd(packed, at);
  return {
    member: packed.subarray(textStart(packed, at), middle),
    score: packed.toString('latin1', textStart(packed, middle), stringEnd(packed, middle)),
  };
}

export function unpack(packed: Buffer): RawItem[] {
  return itemBounds(packed)
    .slice(0, -1)
    .map((at) => itemAt(packed, at));
}

/** The items in runs of at most `size`. */
export function split(packed: Buffer, size: number): { items: Buffer; count: number }[] {
  const bounds = itemBounds(packed);
  return Array.from({ length: Math.ceil((bounds.length - 1) / size) }, (_, run) => {
    const [from, to] = [run * size, Math.min(bounds.length - 1, (run + 1) * size)];
    return { items: packed.subarray(bounds[from], bounds[to]), count: to - from };
  });
}

/** The items for which `keep` holds. */
export function select(packed: Buffer, keep: (start: number, end: number, index: number) => boolean) {
  const bounds = itemBounds(packed);
  const chosen: number[] = [];
  for (let i = 0; i < bounds.length - 1; i++) if (keep(bounds[i]!, bounds[i + 1]!, i)) chosen.push(i);
  const items =
    chosen.length === bounds.length - 1
      ? packed
      : Buffer.concat(chosen.map((i) => packed.subarray(bounds[i], bounds[i + 1])));
  return { items, count: chosen.length, last: bounds.length > 1 ? itemAt(packed, bounds.at(-2)!) : null };
}

/** 52 bits that stand for a member with its score, so that a plan can know its items without holding them. */
export function fingerprint(packed: Buffer, start: number, end: number): number {
  let low = 0x811c9dc5;
  let high = end - start;
  for (let at = start; at < end; at++) {
    low = Math.imul(low ^ packed[at]!, 0x01000193);
    high = Math.imul(high ^ low, 0x85ebca6b);
    high ^= high >>> 15;
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}
