import os from 'node:os';
import path from 'node:path';
import { InvalidArgumentError, Option } from 'commander';

/** Every flag has a variable: `--data-dir` is `CACHESCOPE_DATA_DIR`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`CACHESCOPE_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

function parsePort(text: string): number {
  const port = /^\s*\d+\s*$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65535) throw new InvalidArgumentError('A port is a number from 1 to 65535.');
  return port;
}

/** A variable that is set but empty, as compose files leave them, means the default. */
const orDefault = (text: string, previous: string) => text.trim() || previous;

export const portFlag = () =>
  flag('--port <port>', 'port to listen on')
    .default(3000)
    .argParser((text, previous: number) => parsePort(orDefault(text, String(previous))));

export const hostFlag = () =>
  flag('--host <host>', 'address to listen on').default('127.0.0.1').argParser(orDefault);

export const configFlag = () => flag('--config <file>', 'YAML file of targets, rules and receivers');

export const dataDirFlag = () =>
  flag('--data-dir <dir>', 'where history and settings are kept')
    .default(
      path.join(process.env.XDG_DATA_HOME || path.join(os.homedir(), '.local', 'share'), 'cachescope'),
      '~/.local/share/cachescope',
    )
    .argParser((text, previous: string) =>
      path.resolve(orDefault(text, previous).replace(/^~(?=\/|$)/, os.homedir())),
    );
