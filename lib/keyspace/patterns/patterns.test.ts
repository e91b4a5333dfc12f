import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { atOnce } from '@/lib/testing/steps';
import { compilePattern, knownPrefixes, OTHER_PATTERN, patternNamer } from './match';
import { PatternTree } from './tree';

class Keys {
  readonly keys: string[] = [];
  add({ key }: { key: string; weight: number }) {
    this.keys.push(key);
  }
  merge(other: Keys) {
    for (const key of other.keys) this.keys.push(key);
  }
}

function infer(keys: string[], { weight = 1, known = [] as string[] } = {}) {
  const tree = new PatternTree(() => new Keys(), knownPrefixes(known));
  for (const key of keys) tree.add(0, Buffer.from(key).toString('latin1'), { key, weight });
  return atOnce(tree.finish());
}

const counts = (...args: Parameters<typeof infer>) =>
  Object.fromEntries([...infer(...args)].map(([pattern, { keys }]) => [pattern, keys.length]));
const times = (count: number, name: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => name(i));
const hash = (i: number, encoding: 'hex' | 'base64url' = 'hex') =>
  createHash('sha256').update(`${i}`).digest(encoding);
const uuid = (i: number) => hash(i).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
const word = (i: number) =>
  hash(i)
    .slice(0, 9)
    .replace(/\d/g, (digit) => 'ghijklmnop'[Number(digit)]!);

describe('inferring patterns', () => {
  it('puts each key in one pattern that matches it while crowded places close', () => {
    const keys = times(12_000, (i) => `${word(i % 300)}:${word(i % 900)}:${word(i % 2 ? i : i % 50)}`);
    keys.push(...times(6000, (i) => `u:${word(i)}:x`), ...times(12, () => `u:${word(4000)}:x`));
    const found = [...infer(keys)];
    expect(found.flatMap(([, { keys }]) => keys).sort()).toEqual(keys.toSorted());
    for (const [pattern, { keys }] of found.filter(([pattern]) => pattern !== OTHER_PATTERN)) {
      const { matches } = compilePattern(pattern);
      expect(keys.filter((key) => !matches(Buffer.from(key)))).toEqual([]);
    }
  });

  it.each<[string, (i: number) => string]>([
    ['user:*:cart', (i) => `user:${i}:cart`],
    ['user:*:cart', (i) => `user:${word(i)}${i % 2 ? '_lee' : ''}:cart`],
    ['user:*:cart', (i) => `user:${word(i)}.x@example.co.uk:cart`],
    ['session:*', (i) => `session:${uuid(i)}`],
    ['session:*', (i) => `session:${hash(i, 'base64url')}`],
    ['session:*', (i) => `session:${(1e9 + i * 7919).toString(36)}`],
    ['session:*', (i) => `session:${i.toString(16)}`],
    ['etag:*', (i) => `etag:${hash(i)}`],
    ['{user:*}:cart', (i) => `{user:${i}}:cart`],
    ['cart:{*}', (i) => `cart:{${i % 2 ? i : word(i)}}`],
    ['api:v2:order-*', (i) => `api:v2:order-${i}`],
    ['key*', (i) => `key${i}`],
    ['products::*', (i) => `products::${i}`],
    ['page:/shop/*/reviews', (i) => `page:/shop/${i}/reviews`],
    ['rate:*:*', (i) => `rate:10.0.${i % 200}.7:2026-01-${i}`],
    ['stats:*:*:*', (i) => `stats:${new Date(i * 3_601_000).toISOString()}`],
    ['log:day-*', (i) => `log:day-202601${10 + (i % 20)}T10${10 + (i % 7)}00Z`],
    ['img/*/thumb.png', (i) => `img/${i}/thumb.png`],
    ['job-*', (i) => `job-${uuid(i)}`],
    ['mail|*', (i) => `mail|${word(i)}@example.com`],
    ['用户:*', (i) => `用户:${i}`],
    ['a\\x2a[b]\\\\:*', (i) => `a*[b]\\:${i}`],
    ['*', (i) => hash(i)],
  ])('finds %s (%#), and the pattern finds the keys', (pattern, name) => {
    const keys = times(1000, name);
    expect(counts(keys)).toEqual({ [pattern]: 1000 });
    const { matches } = compilePattern(pattern);
    expect(keys.filter((key) => !matches(Buffer.from(key)))).toEqual([]);
  });

  it('takes nearly every base64 token for one segment, although it may hold separators', () => {
    expect(counts(times(3000, (i) => `sess_${hash(i, 'base64url')}`))['sess_*']).toBeGreaterThan(2950);
  });

  it('keeps a segment only when 10 keys share it', () => {
    const keys = [
      'reset-SECRET',
      ...times(9, (i) => `nine:${i}`),
      ...times(10, (i) => `ten:${i}`),
      'ten:SECRET',
    ];
    expect(counts(keys)).toEqual({ '*-*': 1, '*:*': 9, 'ten:*': 11 });
  });

  it('keeps what an earlier sample found, unless there really are fewer than 10 now', () => {
    expect(counts(['lock:1', 'new:1'], { weight: 64, known: ['lock:*'] })).toEqual({ 'lock:*': 1, '*:*': 1 });
    expect(counts(['lock:1'], { known: ['lock:*'] })).toEqual({ '*:*': 1 });
  });

  it('does not make a pattern of each user who has many keys', () => {
    const keys = times(40_000, (i) => `user:${word(i % 2000)}:${i % 3 ? 'post' : 'like'}:${i}`);
    expect(counts([...keys, ...times(12, (i) => `lock:${i}`)])).toEqual({
      'user:*:post:*': 26_666,
      'user:*:like:*': 13_334,
      'lock:*': 12,
    });
  });

  it('stays bounded, and counts a real family exactly among junk', () => {
    const keys = times(30_000, (i) =>
      i % 3 ? times(1 + (i % 20), (n) => word(i * n + (i % 1500))).join(':') : `user:${i}`,
    );
    const found = counts(keys);
    expect(found['user:*']).toBe(10_000);
    expect(Object.keys(found).length).toBeLessThan(200);
  });

  it('puts each key in one pattern that matches it, and shows no rare word', () => {
    const part = fc.constantFrom('a', 'bb', '7', '', '{a}', '*', 'x9', ':', ':', '-', '/');
    const family = fc.tuple(fc.array(part, { maxLength: 7 }), fc.integer({ min: 1, max: 14 }));
    fc.assert(
      fc.property(fc.array(family, { maxLength: 25 }), fc.array(part, { maxLength: 4 }), (families, lead) => {
        const secret = `${lead.join('')}SECRET`;
        const keys = [
          secret,
          ...families.flatMap(([parts, n]) => times(n, (i) => parts.join('').replace('7', `${i}`))),
        ];
        const found = infer(keys);
        expect([...found.values()].flatMap((some) => some.keys).sort()).toEqual(keys.sort());
        expect([...found.keys(), patternNamer([...found.keys()])(Buffer.from(secret))].join()).not.toContain(
          'SECRET',
        );
        found.delete(OTHER_PATTERN);
        for (const [pattern, some] of found)
          expect(
            some.keys.filter((key) => !compilePattern(pattern).matches(Buffer.from(key))),
            pattern,
          ).toEqual([]);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('matching a pattern', () => {
  it.each([
    ['user:*:feed', 'user:7:feed', true],
    ['user:*:feed', 'user:7:old:feed', false],
    ['user:*', 'user:7:feed', false],
    ['*', 'user:7', false],
    ['feed_*', 'feed_7', true],
    ['feed_*', 'feed_7_old', false],
    ['u:[7]:*', 'u:7:a', false],
    ['ab*ba', 'aba', false],
  ])('%s and %s: %s', (pattern, key, expected) => {
    expect(compilePattern(pattern).matches(Buffer.from(key))).toBe(expected);
  });

  it('gives the server a glob of three stars at most, because more can stall it', () => {
    const globs = ['a:*:b:*:c', 'a:*:b:*:c:*:d', 'a:*:b:*:c:*:d:*:*:e'].map(
      (one) => compilePattern(one).glob,
    );
    expect(globs.map(String)).toEqual(['a:*:b:*:c', 'a:*:b:*:c:*:d', 'a:*:b:*:c:*:e']);
  });

  it('escapes what a glob would read as special', () => {
    expect(String(compilePattern('u:[7]?\\x2a:*').glob)).toBe('u:\\[7\\]\\?\\*:*');
  });

  it('names a key by the patterns that are known', () => {
    const patternOf = patternNamer(['user:*:cart']);
    const named = ['user:ann:cart', 'user:7:token', 'reset-SECRET'].map((key) => patternOf(Buffer.from(key)));
    expect(named).toEqual(['user:*:cart', 'user:*:*', '*-*']);
  });
});
