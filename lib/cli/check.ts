import type { Command } from 'commander';
import { configFlag } from './options';

export function addCheck(program: Command): void {
  program
    .command('check')
    .description('validate a config file and try each of its targets')
    .addOption(configFlag().makeOptionMandatory())
    .action(async (flags) => (await import('./check-run')).check(flags));
}
