import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: 'The declared families of feeds with their surveys, and suggested ones' },
  ({ runtime, target, actor }) => runtime.feeds.overview(target, actor),
);
