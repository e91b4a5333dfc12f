import fc from 'fast-check';
import { expect, it } from 'vitest';
import { keyFromId, keyFromName, keyId, keyName } from './key-name';

const pieces = fc.oneof(
  fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes)),
  fc.constantFrom('\\', '\\x41', 'x41', '用', '\u202e', '\ufeff', '😀', ' ').map((text) => Buffer.from(text)),
);

it('gives every key an id and a name that lead back to it', () => {
  fc.assert(
    fc.property(fc.array(pieces).map(Buffer.concat), (key) => {
      expect(keyFromId(keyId(key))).toEqual(key);
      expect(keyFromName(keyName(key))).toEqual(key);
      expect(keyName(key)).not.toMatch(/\p{C}/u);
    }),
    { seed: 1, numRuns: 200 },
  );
});

it('leaves readable text as it is', () => {
  expect(keyName(Buffer.concat([Buffer.from('用户:7 a\\b\n'), Buffer.of(0xff)]))).toBe(
    '用户:7 a\\\\b\\x0a\\xff',
  );
});

it.each(['user:1', 'a', 'YR'])('refuses the id %s, which would open some other key', (id) => {
  expect(() => keyFromId(id)).toThrow('base64url');
});
