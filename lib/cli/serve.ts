import type { Command } from 'commander';
import { configFlag, dataDirFlag, flag, hostFlag, portFlag } from './options';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('watch your servers and serve the dashboard')
    .argument('[url...]', 'such as redis://host:6379 (default: REDIS_URL)')
    .addOption(configFlag())
    .addOption(portFlag())
    .addOption(hostFlag())
    .addOption(dataDirFlag())
    .addOption(flag('--public-url <url>', 'where people reach the dashboard, for links in alerts'))
    .action(async (urls, flags) => (await import('./serve-run')).serve(urls, flags));
}

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description("watch a throwaway Redis under a shop's traffic")
    .addOption(portFlag())
    .addOption(hostFlag())
    .action(async (flags) => (await import('./serve-run')).demo(flags));
}
