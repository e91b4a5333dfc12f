import * as z from 'zod';
import { route } from '@/lib/http/route';

export const GET = route(
  {
    role: 'viewer',
    summary: 'Pending, firing and lately resolved alerts',
    query: z.object({ target: z.string().optional() }),
  },
  ({ runtime, query }) => runtime.alerts.reports.overview(Date.now(), query.target),
);
