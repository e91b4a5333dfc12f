import fc from 'fast-check';

// A fixed seed makes a failing property fail again; SEED=n tries other inputs.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261) });
process.env.CACHESCOPE_LOG_LEVEL ??= 'silent';
