import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: 'The hit rate that other memory sizes would give' },
  ({ runtime, target }) => runtime.sizing.forecast(target.name),
);
