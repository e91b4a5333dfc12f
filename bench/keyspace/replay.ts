import fs from 'node:fs';
import path from 'node:path';
import { runCli } from '@/lib/testing/app';
import { tempDir } from '@/lib/testing/temp-dir';
import { report } from '../harness';

/** A few keys get most requests. The number of keys grows with the trace. */
const keyOf = (requests: number) => Math.floor((requests / 4) ** Math.random());

const LINES: Record<string, (key: number, i: number) => string> = {
  'keys and sizes': (key) => `product:${key}:page ${100 + (key % 900)}`,
  'MONITOR output': (key, i) =>
    `${(1.7e9 + i / 1e4).toFixed(6)} [0 127.0.0.1:50000] ` +
    (i % 10
      ? `"GET" "product:${key}:page"`
      : `"SET" "product:${key}:page" "${'{\\"a\\":1}'.repeat(40)}" "EX" "600"`),
};

/** Asked to take a second, a replay runs as fast as it can. That is the highest rate at which it can keep a pace. */
export async function replay(size = 300_000): Promise<void> {
  for (const [label, lineOf] of Object.entries(LINES)) {
    for (const requests of [size / 10, size]) {
      const file = path.join(tempDir(), 'trace.txt');
      for (let first = 0; first < requests; first += 10_000) {
        const lines = Array.from({ length: 10_000 }, (_, i) => `${lineOf(keyOf(requests), first + i)}\n`);
        fs.appendFileSync(file, lines.join(''));
      }
      const startedAt = performance.now();
      const { code, stdout, stderr } = await runCli([
        'replay',
        file,
        '--memory',
        '25%',
        '--duration',
        '1s',
        '--json',
      ]);
      const totalMs = performance.now() - startedAt;
      fs.rmSync(file);
      if (code !== 0) throw new Error(stderr);
      const { elapsedMs, trace } = JSON.parse(stdout) as { elapsedMs: number; trace: { requests: number } };
      report(`${requests} lines of ${label}: reading and starting`, totalMs - elapsedMs, 'ms');
      if (requests === size)
        report('  replayed on two servers', (1000 * trace.requests) / elapsedMs, 'requests/s');
    }
  }
}
