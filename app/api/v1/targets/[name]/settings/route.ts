import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'admin', summary: 'The settings of a target, without its secrets' },
  ({ runtime, param }) => runtime.targets.settings(param('name')),
);
