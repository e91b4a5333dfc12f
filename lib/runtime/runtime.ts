import { setTimeout as sleep } from 'node:timers/promises';
import type { Demo } from '@/lib/demo/start';
import { openStore } from '@/lib/store/open';
import { coreSchemas, createCore, type Lifecycle, type RuntimeOptions } from './core';
import * as advisorPart from './parts/advisor';
import * as alertsPart from './parts/alerts';
import * as demoPart from './parts/demo';
import * as feedsPart from './parts/feeds';
import * as keysPart from './parts/keys';
import * as keyspacePart from './parts/keyspace';
import * as sizingPart from './parts/sizing';

const STOP_WITHIN_MS = 1000;

export const SCHEMAS = [
  ...coreSchemas,
  ...[keyspacePart, keysPart, feedsPart, sizingPart, advisorPart, alertsPart, demoPart].flatMap(
    ({ schemas }) => schemas,
  ),
];

/** Builds the parts in the order in which data flows through them, and starts collecting. */
export function startRuntime(options: RuntimeOptions, shop: Demo | null = null) {
  const core = createCore(options, openStore(options.dataDir, SCHEMAS));
  const keyspace = keyspacePart.create(core);
  const keys = keysPart.create({ ...core, keyspace });
  const feeds = feedsPart.create({ ...core, keyspace });
  const sizing = sizingPart.create({ ...core, keyspace });
  const advisor = advisorPart.create({ ...core, keyspace, feeds, sizing });
  const alerts = alertsPart.create({ ...core, keyspace, advisor });
  const parts = { keyspace, keys, feeds, sizing, advisor, alerts, demo: demoPart.create({ ...core, shop }) };
  const lifecycles = Object.values(parts) as Lifecycle[];

  core.targets.start([
    ...options.config.targets.map((config) => ({ config, source: 'file' as const })),
    ...options.urlTargets.map((config) => ({ config, source: 'command' as const })),
  ]);
  for (const part of lifecycles) part.start?.();

  const problems = () => [core.timers, ...lifecycles].flatMap((source) => source.problems?.() ?? []);

  const stop = async () => {
    core.timers.stop();
    const stopped = Promise.allSettled([core.checkpoints, ...lifecycles].map(async (part) => part?.stop?.()));
    await Promise.race([stopped, sleep(STOP_WITHIN_MS, null, { ref: false })]);
    core.collector.stop();
    try {
      core.markers.flush();
      core.history.flush();
    } finally {
      core.store.close();
    }
  };

  return { ...core, ...parts, problems, stop };
}

export type Runtime = ReturnType<typeof startRuntime>;
