import { z } from 'zod';
import { route } from '@/lib/http/route';
import { sparklinesOf } from '@/lib/metrics/overview';

const names = z.union([z.string().transform((name) => [name]), z.array(z.string()).max(100)]).default([]);

export const GET = route(
  {
    role: 'viewer',
    summary: 'The last 60 polls of up to 100 targets; repeat `target`',
    query: z.object({ target: names }),
  },
  ({ runtime: { collector, history }, query }) => {
    const targets = query.target.flatMap((name) => collector.find(name) ?? []);
    return {
      sparklines: Object.fromEntries(targets.map(({ name, state }) => [name, sparklinesOf(state, history)])),
    };
  },
);
