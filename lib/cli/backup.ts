import type { Command } from 'commander';
import { backUp } from '@/lib/store/backup';
import { dataDirFlag } from './options';

export function addBackup(program: Command): void {
  program
    .command('backup')
    .description('copy the data directory, also while Cachescope runs')
    .argument('<dir>', 'a new directory')
    .addOption(dataDirFlag())
    .action((to: string, { dataDir }: { dataDir: string }) => {
      backUp(dataDir, to);
      console.log(
        `Saved to ${to}. It holds the encryption key, so keep it private. To restore, serve it as --data-dir.`,
      );
    });
}
