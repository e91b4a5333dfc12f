import { changeSchema } from '@/lib/advisor/settings/input';
import { route } from '@/lib/http/route';

export const POST = route(
  { role: 'admin', summary: 'What changing an eviction setting would do', body: changeSchema },
  ({ runtime, target, body }) => runtime.advisor.of(target.name).settings.preview(body),
);
