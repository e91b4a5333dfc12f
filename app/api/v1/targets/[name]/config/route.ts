import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: "The server's eviction and persistence settings, and changes made from here" },
  ({ runtime, target }) => runtime.advisor.of(target.name).settings.report(target.state.pollMs),
);
