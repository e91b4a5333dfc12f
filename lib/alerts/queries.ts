import * as z from 'zod';
import { ruleSchema } from '@/lib/config/rule-schema';
import { readWith } from '@/lib/config/units';

const DAY_MS = 86_400_000;

const filter = z.string().optional();
const paging = {
  before: z.coerce.number().int().optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional(),
};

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
    .max(31 * DAY_MS)
    .default(7 * DAY_MS),
});
