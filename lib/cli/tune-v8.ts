import v8 from 'node:v8';

const FLAGS = [
  // V8 would grow its space for new objects by 30 MB, and keep it.
  '--semi-space-growth-factor=1',
  // On a large machine it would let the heap grow to four times what is in use.
  '--heap-growing-percent=50',
  // A poll is too short to repay the optimising compiler or a helper thread. Scans and trims still reach the compiler.
  '--interrupt-budget=2000000',
  '--always-sparkplug',
  '--no-parallel-scavenge',
];

/** Suits the engine to a process that mostly waits. Other versions of Node have other flags, and complain of these. */
export function tuneV8(): void {
  if (process.versions.node.startsWith('20.')) for (const flag of FLAGS) v8.setFlagsFromString(flag);
}
