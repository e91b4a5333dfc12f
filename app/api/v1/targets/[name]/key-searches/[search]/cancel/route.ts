import { route } from '@/lib/http/route';

export const POST = route(
  { role: 'admin', summary: 'Stop a search and keep what it found' },
  ({ runtime, target, param }) => runtime.keys.searches.get(target.name, param('search')).job.cancel(),
);
