import { execFileSync } from 'node:child_process';
import { CLI, type App } from './app';

// A limit of zero on the size of files makes the kernel refuse every write to one. Unlike a small disk, it needs no root.
const FULL = '--fsize=0:';
const ROOM = '--fsize=unlimited:';

/** `prlimit` comes with Linux alone. */
export const CAN_FILL_DISK = process.platform === 'linux';

/** The `launcher` of a Cachescope whose disk is full from the start. */
export const ON_FULL_DISK = ['prlimit', FULL, process.execPath, CLI];

export const fillDisk = ({ pid }: App) => void execFileSync('prlimit', ['--pid', String(pid), FULL]);
export const freeDisk = ({ pid }: App) => void execFileSync('prlimit', ['--pid', String(pid), ROOM]);
