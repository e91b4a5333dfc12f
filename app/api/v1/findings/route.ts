import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: 'The worst finding of each target that has one' },
  ({ runtime }) => ({
    worst: runtime.advisor.worst(),
  }),
);
