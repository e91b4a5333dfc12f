import { route } from '@/lib/http/route';

export const POST = route(
  { role: 'admin', summary: 'Send a test message, and wait for the result' },
  ({ runtime, actor, param }) => runtime.alerts.receivers.test(actor, param('receiver')),
);
