import { z } from 'zod';
import { feedSchema } from './feed-schema';
import { receiverSchema } from './receiver-schema';
import { ruleSchema } from './rule-schema';
import { targetSchema } from './target-schema';
import { duration, readDuration, readWith } from './units';

export const MAX_TARGETS = 5000;

function namedList<T extends z.ZodType<{ name: string }>>(item: T, max: number) {
  return z
    .array(item)
    .max(max, `at most ${max} are allowed`)
    .superRefine((items, context) => {
      const seen = new Set<string>();
      for (const [i, { name }] of items.entries()) {
        if (seen.has(name))
          context.addIssue({ code: 'custom', path: [i, 'name'], message: `"${name}" is used twice` });
        seen.add(name);
      }
    })
    .default([]);
}

const samplingInterval = readWith((input): 'auto' | 'off' | number => {
  const word = String(input).trim().toLowerCase();
  if (word === 'auto' || word === 'off') return word;
  if (!/^\d/.test(word)) throw new Error('expected auto, off or a duration such as 5m');
  const ms = readDuration(word);
  if (ms < 1000 || ms > 86_400_000) throw new Error('must be from 1s to 24h');
  return ms;
}, 'auto, off or a duration');

export const publicUrlSchema = z
  .string()
  .trim()
  .pipe(z.url({ protocol: /^https?$/, error: 'expected an address such as https://cache.example.com' }))
  .transform((url) => url.replace(/\/+$/, ''));

export const configSchema = z.strictObject({
  /** Where people reach this Cachescope, for the links in notifications. */
  publicUrl: publicUrlSchema.optional(),
  poll: z.strictObject({ every: duration({ minMs: 1000, maxMs: 600_000 }).default(5000) }).prefault({}),
  sampling: z.strictObject({ every: samplingInterval.default('auto') }).prefault({}),
  targets: namedList(targetSchema, MAX_TARGETS),
  rules: namedList(ruleSchema, 500),
  receivers: namedList(receiverSchema, 100),
  feeds: z.array(feedSchema).max(5000).default([]),
});

export type ConfigInput = z.input<typeof configSchema>;
export type Config = z.output<typeof configSchema>;
