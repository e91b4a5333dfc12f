import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: 'The thresholds of the rules that apply to a target' },
  ({ runtime, target }) => ({
    thresholds: runtime.alerts.reports.thresholds(target.name),
  }),
);
