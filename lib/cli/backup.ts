import type { Command } from 'commander';
import { dataDirFlag } from './options';

export function addBackup(program: Command): void {
  program
    .command('backup')
    .description('copy the data directory, also while Cachescope runs')
    .argument('<dir>', 'a new directory')
    .addOption(dataDirFlag())
    .action(async (to: string, { dataDir }: { dataDir: string }) => {
      (await import('@/lib/store/backup')).backUp(dataDir, to);
      console.log(
        `Saved to ${to}. It holds the encryption key, so keep it private. To restore, serve it as --data-dir.`,
      );
    });
}
