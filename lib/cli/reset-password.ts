import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { Audit } from '@/lib/auth/audit';
import { newToken } from '@/lib/auth/secret-token';
import { Users } from '@/lib/auth/users';
import { AppError } from '@/lib/support/errors';
import { dataDirFlag } from './options';

async function resetPassword(name: string, { dataDir }: { dataDir: string }): Promise<void> {
  // Loaded only here, because the other commands would carry a second copy of the server's code for nothing.
  const [{ SCHEMAS }, { DATABASE_FILE, openStore }] = await Promise.all([
    import('@/lib/runtime/runtime'),
    import('@/lib/store/open'),
  ]);
  if (!fs.existsSync(path.join(dataDir, DATABASE_FILE))) {
    throw new AppError(
      'not_found',
      `There is no Cachescope data in ${dataDir}. Give its place with --data-dir.`,
    );
  }
  const { db, close } = openStore(dataDir, SCHEMAS, { shared: true });
  try {
    const users = new Users(db, new Audit(db));
    if (users.list().length === 0) {
      throw new AppError(
        'not_found',
        'There are no users yet. Start Cachescope and open the link that it prints.',
      );
    }
    const password = newToken();
    const user = await users.update({ name: 'command line' }, name.trim(), { password });
    console.log(`${user.name} has been signed out everywhere. The new password is:\n\n  ${password}\n`);
  } finally {
    close();
  }
}

export function addResetPassword(program: Command): void {
  program
    .command('reset-password')
    .description('give a user a new password, also while Cachescope runs')
    .argument('<user>')
    .addOption(dataDirFlag())
    .action(resetPassword);
}
