import { commandsQuery } from '@/lib/advisor/activity/queries';
import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: "Commands by calls and time, without Cachescope's own", query: commandsQuery },
  ({ runtime, target, query }) => runtime.advisor.of(target.name).commandReport(query.window, query.node),
);
