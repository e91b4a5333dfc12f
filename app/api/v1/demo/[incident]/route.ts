import * as z from 'zod';
import { route } from '@/lib/http/route';

export const PATCH = route(
  {
    role: 'admin',
    summary: 'Switch an incident of the demo, or its remedy, on or off; 404 outside the demo',
    body: z.strictObject({ on: z.boolean().optional(), remedied: z.boolean().optional() }),
  },
  ({ runtime, param, body }) => runtime.demo.set(param('incident'), body),
);
