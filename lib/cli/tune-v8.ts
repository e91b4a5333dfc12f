import v8 from 'node:v8';

const MEMORY_FLAGS = [
  // V8 would grow its space for new objects by 30 MB or more, and keep it.
  '--semi-space-growth-factor=1',
  // On a large machine it would let the heap grow to four times what is in use.
  '--heap-growing-percent=50',
];
// A poll is too short to repay the optimising compiler or a helper thread. Scans and trims still reach the compiler.
const NODE_20_FLAGS = ['--interrupt-budget=2000000', '--always-sparkplug', '--no-parallel-scavenge'];
/** A later one may lack a flag, and would complain of it. */
const NEWEST_KNOWN_NODE = 26;

const set = (flags: string[]) => flags.forEach((flag) => v8.setFlagsFromString(flag));

/** Suits the engine to a process that mostly waits. */
export function tuneV8(): void {
  const major = parseInt(process.versions.node);
  if (major > NEWEST_KNOWN_NODE) return;
  set([...MEMORY_FLAGS, ...(major === 20 ? NODE_20_FLAGS : [])]);
  // Setting up a thread's heap puts the growth factor back, for the whole process.
  process.on('worker', (worker) => worker.once('online', () => set(MEMORY_FLAGS)));
}
