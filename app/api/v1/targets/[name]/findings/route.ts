import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: 'What is wrong with a target, the worst first' },
  ({ runtime, target, actor }) => runtime.advisor.of(target.name).findings(actor),
);
