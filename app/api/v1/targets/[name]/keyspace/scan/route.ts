import { route } from '@/lib/http/route';
import { reportFor } from '@/lib/keyspace/report/for-role';

export const GET = route(
  { role: 'viewer', summary: 'The progress of the full scan, and the report of the last one that ended' },
  ({ runtime, target, actor }) => {
    const { job, report } = runtime.keyspace.scanState(target.name);
    return { job, report: report && reportFor(actor.role, report) };
  },
);

export const POST = route(
  { role: 'admin', summary: 'Start to scan every key', status: 202 },
  ({ runtime, target }) => runtime.keyspace.startScan(target.name),
);

export const DELETE = route({ role: 'admin', summary: 'Cancel the full scan' }, ({ runtime, target }) =>
  runtime.keyspace.cancelScan(target.name),
);
