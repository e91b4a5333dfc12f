import { Command } from 'commander';
import { isAppError } from '@/lib/support/errors';
import { version } from '../../package.json';
import { addAnalyze } from './analyze';
import { addBackup } from './backup';
import { addCheck } from './check';
import { addReplay } from './replay';
import { addResetPassword } from './reset-password';
import { addDemo, addServe } from './serve';

// Each command imports its heavy code when it runs. `serve` lives on in this process, and would keep all of it in memory.
export async function main(args: string[]): Promise<void> {
  const program = new Command('cachescope')
    .description('A dashboard for people on call for a Redis or Valkey cache')
    .version(version)
    .configureOutput({
      // A mistyped command or flag is repeated in the message, and may be a URL with a password.
      outputError: (text, write) =>
        write(
          text.replace(/^error:/, 'cachescope:').replace(/(?<=:\/\/|')[^'\s]*@|(?<=--[\w-]+=)[^']*/g, '…'),
        ),
    });
  for (const add of [addServe, addDemo, addAnalyze, addCheck, addReplay, addResetPassword, addBackup])
    add(program);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!isAppError(error)) throw error;
    console.error(`cachescope: ${error.message}`);
    process.exitCode = 1;
  }
}
