import fc from 'fast-check';
import { expect, it } from 'vitest';
import { defuse, fit, utf8Bytes } from './text';

it('cuts within the limit, at a whole character and a whole escape', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '<', '@', '缓', '😀'), maxLength: 60 });
  fc.assert(
    fc.property(text, fc.integer({ min: 3, max: 120 }), (raw, max) => {
      const fitted = fit(raw, max, { escape: defuse, measure: utf8Bytes });
      expect(utf8Bytes(fitted)).toBeLessThanOrEqual(max);
      expect(fitted).not.toMatch(/\p{Cs}|[<@](?!\u200b)/u);
      expect(raw.startsWith(fitted.replace(/[\u200b…]/g, ''))).toBe(true);
      if (utf8Bytes(defuse(raw)) <= max) expect(fitted).toBe(defuse(raw));
    }),
  );
});
