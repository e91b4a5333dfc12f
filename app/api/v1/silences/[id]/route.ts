import { route } from '@/lib/http/route';

export const DELETE = route({ role: 'admin', summary: 'End a silence now' }, ({ runtime, actor, param }) =>
  runtime.alerts.silences.end(actor, Number(param('id')), Date.now()),
);
