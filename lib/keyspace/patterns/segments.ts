// Keys are handled here as latin1 strings: one character for each byte.

/** Stands for `*` inside a pattern. No byte reads as this character, so a real asterisk stays apart from it. */
export const ANY = '\u0100';

const UUID = '[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}';
const EMAIL = '[A-Za-z0-9.+]{1,64}@[A-Za-z0-9-]{1,63}(?:\\.[A-Za-z0-9-]{1,63}){0,4}\\.[A-Za-z]{2,24}';
const WEAK = '-_./|#=,; ';
/** Base64 has separators in its alphabet. It is told from words by its mixed case and its start. */
const TOKEN = `(?!(?:\\d{1,24}|[A-Z]?[a-z]{3,24}(?:[A-Z][a-z]{2,24}){0,3}|[A-Z]{3,24})[${WEAK}])(?=[\\w+/-]{0,15}[A-Z])(?=[\\w+/-]{0,15}[a-z])[\\w+/-]{20,}={0,2}$`;
/** A longer key would make the expressions below slow, and has no pattern worth finding. */
const MAX_WEAK_SPLIT_BYTES = 2048;
const FIRST_SEGMENT = new RegExp(`(?:${UUID}|[^${WEAK}])*`, 'y');
const LATER_SEGMENT = new RegExp(`[${WEAK}](?:${TOKEN}|(?:${EMAIL})?(?:${UUID}|[^${WEAK}])*)`, 'y');

/**
 * Cuts a key into segments, each but the first starting with its separator. Colons separate; only in a key that has
 * none do the other separators, so that `user:ann_lee:cart` has three segments, like `user:bob:cart`. It stops
 * once there are more than `atMost`.
 */
export function splitSegments(key: string, atMost = Infinity): string[] {
  const segments: string[] = [];
  let end = key.indexOf(':');
  if (end >= 0) {
    let start = 0;
    for (; end >= 0 && segments.length < atMost; start = end, end = key.indexOf(':', end + 1))
      segments.push(key.slice(start, end));
    segments.push(key.slice(start));
    return segments;
  }
  if (key.length > MAX_WEAK_SPLIT_BYTES) return [key];
  for (let at = 0, next = FIRST_SEGMENT; at < key.length || next === FIRST_SEGMENT; next = LATER_SEGMENT) {
    next.lastIndex = at;
    next.test(key);
    segments.push(key.slice(at, next.lastIndex));
    if (segments.length > atMost) break;
    at = next.lastIndex;
  }
  return segments;
}

/** Made once, because a new string has to be hashed again for each lookup. */
const WILDCARDS = Array.from({ length: 256 }, (_, separator) => String.fromCharCode(separator) + ANY);

/** The segment that matches any other in this place. */
const wildcardFor = (segment: string, index: number) =>
  index === 0 ? ANY : WILDCARDS[segment.charCodeAt(0)]!;

/** Longer segments are data, not names. */
const MAX_LITERAL_BYTES = 100;
/** An ISO time up to its first colon. Its seconds, as in `00Z`, are a segment of their own. */
const DATE_TIME = '\\d{4}-?\\d\\d?-?\\d\\d?T\\d+Z?';
const WHOLE_ID = new RegExp(
  `^(?:-?[\\d.]+Z?|[0-9a-fA-F]*\\d|[0-9a-fA-F]{8,}|${UUID}|[^@{}]+@[^@{}]+\\.\\w+)$`,
);
/** Numbers, hashes and the like inside a segment. A version (`v2`) and digits inside a word (`i18n`) are not. */
const INNER_ID = new RegExp(
  `(?<![A-Za-z\\d])(?:${UUID}|${EMAIL}|${DATE_TIME}|\\d+|(?=[a-fA-F]*\\d)[0-9a-fA-F]{6,})(?![A-Za-z\\d])|\\d{3,}|(?<!\\d|(?:^|[^A-Za-z])v)\\d+(?![A-Za-z\\d])`,
  'g',
);
const ID_RUN = new RegExp(`${ANY}(?:[-_.,]?${ANY})+`, 'g');

/** Replaces what is an identifier by its very form: `:42` gives `:*`, and `:{order-42}` gives `:{order-*}`. */
export function maskIds(segment: string, index: number): string {
  if (segment.length > MAX_LITERAL_BYTES) return wildcardFor(segment, index);
  // Nearly every segment is a word, a number or a hash, and one loop tells those apart faster than the expressions.
  const start = index === 0 ? 0 : 1;
  let digits = 0;
  let hexLetters = 0;
  for (let at = start; at < segment.length; at++) {
    const code = segment.charCodeAt(at);
    if (code >= 0x30 && code <= 0x39) digits++;
    else if (code >= 0x61 && code <= 0x66) hexLetters++;
  }
  if (digits === 0 && !segment.includes('@')) return segment;
  const isHex = start + digits + hexLetters === segment.length;
  if (isHex && (hexLetters === 0 || digits + hexLetters >= 8)) return wildcardFor(segment, index);
  const text = segment.slice(start);
  if (WHOLE_ID.test(text)) return wildcardFor(segment, index);
  return (index === 0 ? '' : segment[0]) + text.replace(INNER_ID, ANY).replace(ID_RUN, ANY);
}

/** A short key with the same pattern, for those who keep many: a long segment is data, and becomes a wildcard anyway. */
export function abridge(key: string, maxSegments: number): string {
  if (key.length <= 2 * MAX_LITERAL_BYTES) return key;
  return splitSegments(key, maxSegments)
    .map((segment, i) => (segment.length > MAX_LITERAL_BYTES ? wildcardFor(segment, i) : segment))
    .join('');
}

/** What a segment becomes when too few keys share it. A hash tag keeps its braces. */
export function generalise(segment: string, index: number): string {
  const start = index === 0 ? 0 : 1;
  const isTag = segment[start] === '{' && segment.endsWith('}');
  return isTag ? `${segment.slice(0, start)}{${ANY}}` : wildcardFor(segment, index);
}
