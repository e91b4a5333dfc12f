import { once } from 'node:events';
import net from 'node:net';
import * as z from 'zod';
import { parseInput } from '@/lib/config/issues';
import { loadConfig } from '@/lib/config/load';
import { publicUrlSchema } from '@/lib/config/schema';
import { targetFromUrl } from '@/lib/config/url-target';
import type { RuntimeOptions } from '@/lib/runtime/core';
import { shared } from '@/lib/runtime/current';
import { AppError, codeOf, messageOf } from '@/lib/support/errors';
import { tuneV8 } from './tune-v8';

/** Next.js would report these with a stack trace. */
async function checkPort(host: string, port: number): Promise<void> {
  const server = net.createServer().listen(port, host);
  try {
    await once(server, 'listening');
    await once(server.close(), 'close');
  } catch (error) {
    const causes: Record<string, string> = {
      EADDRINUSE: `Port ${port} is in use. Stop what is on it, or choose another with --port.`,
      EACCES: `Port ${port} needs privileges. Choose one above 1023 with --port.`,
    };
    throw new AppError(
      'invalid',
      causes[codeOf(error)] ?? `Cannot listen on --host ${host}: ${messageOf(error)}`,
    );
  }
}

async function startWebServer(options: Omit<RuntimeOptions, 'adminToken'>): Promise<void> {
  tuneV8();
  await checkPort(options.host, options.port);
  shared.options = { ...options, adminToken: process.env.CACHESCOPE_ADMIN_TOKEN?.trim() };
  Object.assign(process.env, {
    PORT: String(options.port),
    HOSTNAME: options.host,
    NEXT_MANUAL_SIG_HANDLE: 'true',
    NEXT_TELEMETRY_DISABLED: '1',
    // Longer than a proxy's own idle time, so that it never writes to a connection that is closing.
    KEEP_ALIVE_TIMEOUT: '75000',
  });
  // A log on a full disk, or a closed pipe, must not end the process.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  // Next.js announces an address before we know that we can start, and not the link to open.
  console.log = () => {};
  await import(new URL('./app/server.js', import.meta.url).href);
}

interface ServeFlags {
  config?: string;
  port: number;
  host: string;
  dataDir: string;
  publicUrl?: string;
}

export async function serve(
  urls: string[],
  { config: file, publicUrl, ...flags }: ServeFlags,
): Promise<void> {
  const config = loadConfig(file);
  if (publicUrl)
    config.publicUrl = parseInput(z.object({ '--public-url': publicUrlSchema }), {
      '--public-url': publicUrl,
    })['--public-url'];
  const fallback = config.targets.length === 0 && process.env.REDIS_URL?.trim();
  const urlTargets = (urls.length === 0 && fallback ? [fallback] : urls).map(targetFromUrl);
  const all = [...config.targets, ...urlTargets];
  const twice = urlTargets.find((target) =>
    all.some((other) => other !== target && other.name === target.name),
  )?.name;
  if (twice)
    throw new AppError('invalid', `Two targets would be named "${twice}". Name them in a --config file.`);
  await startWebServer({ ...flags, config, urlTargets, demo: false });
}

export function demo(flags: Pick<ServeFlags, 'host' | 'port'>): Promise<void> {
  return startWebServer({ ...flags, config: loadConfig(undefined), urlTargets: [], dataDir: '', demo: true });
}
