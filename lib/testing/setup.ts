import fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeTempDirs } from './temp-dir';

// A fixed seed makes a failing property fail again; SEED=n tries other inputs.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261) });
process.env.CACHESCOPE_LOG_LEVEL ??= 'silent';
afterAll(removeTempDirs);
