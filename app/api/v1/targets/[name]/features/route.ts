import { route } from '@/lib/http/route';
import { listFeatures } from '@/lib/redis/features';

export const GET = route(
  { role: 'viewer', summary: 'What works on a target, what is off and why' },
  async ({ target }) => ({
    features: await listFeatures(target.redis, { error: target.state.error }),
  }),
);

export const POST = route(
  { role: 'admin', summary: 'Ask the server again what it permits' },
  async ({ target }) => ({
    features: await listFeatures(target.redis, { again: true, error: target.state.error }),
  }),
);
