import * as z from 'zod';
import { route } from '@/lib/http/route';

const query = z.object({
  target: z.string().optional(),
  before: z.coerce.number().int().positive().optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional(),
});

export const GET = route(
  { role: 'admin', summary: 'Who changed what, newest first', query },
  ({ runtime, query }) => runtime.audit.list(query),
);
