import { route } from '@/lib/http/route';

export const POST = route(
  { role: 'admin', summary: 'Try a message again now', status: 202 },
  ({ runtime, actor, param }) => runtime.alerts.receivers.retry(actor, param('id')),
);
