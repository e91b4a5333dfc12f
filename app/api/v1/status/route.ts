import { route } from '@/lib/http/route';

export const GET = route(
  {
    role: 'viewer',
    summary: "Cachescope's own problems, such as a full disk, and how many alerts are firing",
  },
  ({ runtime }) => ({
    now: Date.now(),
    problems: runtime.problems(),
    firing: runtime.alerts.reports.firingCount(),
    ...runtime.collector.stats,
  }),
);
