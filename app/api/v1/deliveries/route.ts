import { deliveryQuerySchema } from '@/lib/alerts/queries';
import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: 'Messages to receivers, newest first', query: deliveryQuerySchema },
  ({ runtime, query }) => runtime.alerts.deliveries.list(query),
);
