import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'admin', summary: 'A trim and its progress' },
  ({ runtime, target, param }) => runtime.feeds.trims.get(target.name, param('trim')),
);
