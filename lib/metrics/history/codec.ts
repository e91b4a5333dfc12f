/** A value, or the mean, lowest and highest of several. */
export type Cell = number | null | [mean: number, min: number, max: number];

// A row is a run of varints: one of these tags, or a whole number plus WHOLE. MessagePack took half as much again.
const [NULL, RANGE, FLOAT, WHOLE] = [0, 1, 2, 3];
const MAX_CELL_BYTES = 25;

export function encodeCells(cells: Cell[]): Buffer {
  const bytes = Buffer.allocUnsafe(cells.length * MAX_CELL_BYTES);
  let at = 0;
  const write = (cell: Cell): void => {
    if (cell === null) bytes[at++] = NULL;
    else if (Array.isArray(cell)) {
      bytes[at++] = RANGE;
      cell.forEach(write);
    } else if (cell < 0 || !Number.isSafeInteger(cell + WHOLE) || !Number.isInteger(cell)) {
      bytes[at++] = FLOAT;
      at = bytes.writeFloatLE(cell, at);
    } else {
      // Arithmetic, because bit operations stop at 32 bits.
      let rest = cell + WHOLE;
      for (; rest >= 128; rest = Math.floor(rest / 128)) bytes[at++] = 128 + (rest % 128);
      bytes[at++] = rest;
    }
  };
  cells.forEach(write);
  return bytes.subarray(0, at);
}

/** With `wanted`, only the cells at those places are read, and the others are null. */
export function decodeCells(bytes: Buffer, wanted?: boolean[]): Cell[] {
  const cells: Cell[] = [];
  let at = 0;
  const readNumber = (): number => {
    let byte = bytes[at++]!;
    if (byte === FLOAT) return bytes.readFloatLE((at += 4) - 4);
    let value = byte & 127;
    for (let scale = 128; byte >= 128; scale *= 128) value += ((byte = bytes[at++]!) & 127) * scale;
    return value - WHOLE;
  };
  while (at < bytes.length && cells.length < (wanted?.length ?? Infinity)) {
    const tag = bytes[at]!;
    if (tag <= RANGE) at++;
    if (tag === NULL) cells.push(null);
    else if (wanted && !wanted[cells.length]) {
      for (let left = tag === RANGE ? 3 : 1; left > 0; left--) {
        if (bytes[at] === FLOAT) at += 5;
        else while (bytes[at++]! >= 128);
      }
      cells.push(null);
    } else cells.push(tag === RANGE ? [readNumber(), readNumber(), readNumber()] : readNumber());
  }
  return cells;
}
