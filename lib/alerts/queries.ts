import * as z from 'zod';
import { ruleSchema } from '@/lib/config/rule-schema';
import { readWith } from '@/lib/config/units';
import { paging } from '@/lib/store/page';

const DAY_MS = 86_400_000;

const filter = z.string().optional();

export const historyQuerySchema = z.object({ ...paging, rule: filter, target: filter });

export const deliveryQuerySchema = z.object({
  ...paging,
  receiver: filter,
  state: z.enum(['pending', 'sent', 'failed']).optional(),
});

export const backtestQuerySchema = z.object({
  rule: readWith((text) => JSON.parse(String(text)), 'a rule as JSON').pipe(ruleSchema),
  rangeMs: z.coerce
    .number()
    .int()
    .min(60_000)
    .max(31 * DAY_MS, 'must be at most 31 days')
    .default(7 * DAY_MS),
});
