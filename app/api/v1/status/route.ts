import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: "Cachescope's own problems, such as a full disk" },
  ({ runtime }) => ({
    now: Date.now(),
    problems: runtime.problems(),
    ...runtime.collector.stats,
  }),
);
