import { route } from '@/lib/http/route';

export const GET = route({ role: 'viewer', summary: 'How many alerts are firing' }, ({ runtime }) => ({
  firing: runtime.alerts.reports.firingCount(),
}));
