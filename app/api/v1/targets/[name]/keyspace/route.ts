import { route } from '@/lib/http/route';
import { reportFor } from '@/lib/keyspace/report/for-role';
import { AppError } from '@/lib/support/errors';

export const GET = route(
  { role: 'viewer', summary: 'The latest keyspace report' },
  ({ runtime, target, actor }) => {
    const report = runtime.keyspace.report(target.name);
    const problem = runtime.keyspace.whyNotSampled(target.name);
    if (!report)
      throw new AppError(
        'not_found',
        `There is no sample yet. ${problem ?? target.state.error ?? 'The first is on its way.'}`,
        { sampled: false },
      );
    return {
      ...reportFor(actor.role, report),
      problem,
      walkPercent: runtime.keyspace.walk(target.name).percent,
    };
  },
);

export const POST = route(
  { role: 'admin', summary: 'Sample the keyspace now, and wait for the report' },
  async ({ runtime, target }) => (await runtime.keyspace.sample(target.name)).report,
);
