import type { Command } from 'commander';
import { dataDirFlag } from './options';

export function addResetPassword(program: Command): void {
  program
    .command('reset-password')
    .description('give a user a new password, also while Cachescope runs')
    .argument('<user>')
    .addOption(dataDirFlag())
    .action(async (user, flags) => (await import('./reset-password-run')).resetPassword(user, flags));
}
