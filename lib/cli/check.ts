import type { Command } from 'commander';
import { AppError } from '@/lib/support/errors';
import { plural } from '@/lib/support/format';
import { configFlag } from './options';

const AT_ONCE = 100;

async function check({ config: file }: { config: string }): Promise<void> {
  const { loadConfig } = await import('@/lib/config/load');
  const { targets, rules, receivers } = loadConfig(file);
  const counts = [
    plural(targets.length, 'target'),
    plural(rules.length, 'rule'),
    plural(receivers.length, 'receiver'),
  ];
  console.log(`${file} is valid: ${counts.join(', ')}.`);

  for (const rule of rules) {
    for (const [kind, named, defined] of [
      ['target', rule.targets, targets],
      ['receiver', rule.receivers, receivers],
    ] as const) {
      for (const name of (named ?? []).filter((each) => !defined.some((other) => other.name === each))) {
        console.log(
          `warning rule ${rule.name}: the ${kind} "${name}" is not in this file, so it must exist in the pages`,
        );
      }
    }
  }

  const { testConnection } = await import('@/lib/redis/test-connection');
  let failed = 0;
  for (let first = 0; first < targets.length; first += AT_ONCE) {
    const batch = targets.slice(first, first + AT_ONCE);
    for (const [i, { ok, steps }] of (await Promise.all(batch.map(testConnection))).entries()) {
      const details = steps.flatMap(({ detail }) => detail ?? []).join(', ');
      const last = steps.at(-1);
      console.log(
        ok
          ? `ok      ${batch[i]?.name}: ${details}`
          : `FAILED  ${batch[i]?.name}: ${last?.label}: ${last?.detail}`,
      );
      if (!ok) failed++;
    }
  }
  if (failed > 0)
    throw new AppError('unavailable', `${failed} of ${plural(targets.length, 'target')} cannot be watched.`);
}

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('validate a config file and try each of its targets')
    .addOption(configFlag().makeOptionMandatory())
    .action(check);
}
