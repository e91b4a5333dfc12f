// npm run bench -- keyspace [speed|accuracy|memory|fleet|all] [SIZE]
// `speed` needs a redis-cli with --keystats (Redis 8), beside CACHESCOPE_REDIS_SERVER or on PATH.
import { args } from './harness';
import { accuracy } from './keyspace/accuracy';
import { fleet } from './keyspace/fleet';
import { memory, speed } from './keyspace/speed';

const PARTS = { speed, accuracy, memory, fleet };
const [chosen = 'all', size] = args;
if (chosen !== 'all' && !(chosen in PARTS))
  throw new Error(`Choose all, or one of: ${Object.keys(PARTS).join(', ')}`);

for (const [name, run] of Object.entries(PARTS)) {
  if (chosen === 'all' || chosen === name) await run(size ? Number(size) : undefined);
}
