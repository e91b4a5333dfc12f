import { route } from '@/lib/http/route';

export const POST = route(
  { role: 'admin', summary: 'Stop a trim or its undo after the current call' },
  ({ runtime, actor, target, param }) => runtime.feeds.trims.cancel(actor, target.name, param('trim')),
);
