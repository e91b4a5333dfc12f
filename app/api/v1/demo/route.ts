import { route } from '@/lib/http/route';

export const GET = route(
  { role: 'viewer', summary: "The demo's incidents and its database load; 404 outside the demo" },
  ({ runtime }) => runtime.demo.state(),
);
