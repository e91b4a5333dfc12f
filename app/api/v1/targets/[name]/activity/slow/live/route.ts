import { nodeQuery } from '@/lib/advisor/activity/queries';
import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'admin', summary: "The server's own slow log, with arguments", query: nodeQuery },
  ({ runtime, target, query }) => runtime.advisor.of(target.name).liveSlowLog(query.node),
);
