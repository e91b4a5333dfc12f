/** How values become the text that Redis stores. */
export interface Codec<T> {
  encode(value: T): string;
  decode(text: string): T;
}

export const json = <T>(): Codec<T> => ({
  encode(value) {
    const text: string | undefined = JSON.stringify(value);
    if (text === undefined) throw new TypeError(`Cannot store ${typeof value} as JSON`);
    return text;
  },
  decode: JSON.parse,
});

/** Node's timers fire at once when given more than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

// A bad option fails where it is written: inside a script it would fail after the first write.
export function checkWhole(name: string, value: number, min = 1, max = Number.MAX_SAFE_INTEGER) {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new RangeError(`${name} must be a whole number ${range}, not ${show(value)}`);
}

export function checkShare(name: string, value: number) {
  if (typeof value === 'number' && value >= 0 && value <= 1) return;
  throw new RangeError(`${name} must be a share from 0 to 1, such as 0.1 for 10%, not ${show(value)}`);
}

/** ioredis sends a missing key as the empty one, which every such caller would then share. */
export function checkKey(key: string) {
  if (typeof key !== 'string' || key === '') throw new TypeError(`A key must be some text, not ${show(key)}`);
}

const show = (value: unknown) => (typeof value === 'string' ? `the text "${value}"` : String(value));
