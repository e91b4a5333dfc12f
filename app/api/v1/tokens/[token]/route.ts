import { route } from '@/lib/http/route';

export const DELETE = route(
  { role: 'admin', summary: 'Revoke a token, by its name' },
  ({ runtime, actor, param }) => runtime.apiTokens.revoke(actor, param('token')),
);
