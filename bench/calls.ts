import type { App } from '@/lib/testing/app';
import { percentile, report, timeMs } from './harness';

/** The body of a call. A refusal is quick, and must not pass for a result. */
export async function ok(app: App, method: string, path: string, body?: object) {
  const reply = await app.api(method, path, body);
  if (reply.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(reply.body)}`);
  return reply.body;
}

/** Reports the median of five calls. */
export async function reportCall(what: string, call: (round: number) => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  while (times.length < 5) times.push(await timeMs(() => call(times.length)));
  report(what, percentile(times, 0.5), 'ms');
}
