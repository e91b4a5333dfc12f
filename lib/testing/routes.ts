import fs from 'node:fs';
import path from 'node:path';
import type { Handler } from '@/lib/http/route';

const APP = path.join(import.meta.dirname, '../../app');

const vagueness = (route: string) => (route.includes('...') ? Infinity : route.split('[').length);

/** Every route file, found as Next.js finds them. Fixed paths come before those with parameters. */
export const ROUTES = fs
  .readdirSync(APP, { recursive: true, encoding: 'utf8' })
  .filter((file) => /(^|\/)route\.[jt]sx?$/.test(file))
  .sort()
  .map((file) => ({
    /** Such as `/api/v1/targets/[name]`. */
    path: `/${path.dirname(file)}`.replace(/\/\([^)]*\)/g, ''),
    load: () => import(/* @vite-ignore */ path.join(APP, file)) as Promise<Record<string, Handler>>,
  }))
  .sort((a, b) => vagueness(a.path) - vagueness(b.path));

/** Hands a request to its route in this process, with no build and no web server. */
export async function dispatch(request: Request): Promise<Response> {
  const { pathname } = new URL(request.url);
  for (const route of ROUTES) {
    const pattern = route.path.replace(/\[\.\.\.\w+\]/, '.+').replace(/\[(\w+)\]/g, '(?<$1>[^/]+)');
    const match = new RegExp(`^${pattern}$`).exec(pathname);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([name, value]) => [
      name,
      decodeURIComponent(value),
    ]);
    const handler = (await route.load())[request.method];
    return (
      handler?.(request, { params: Promise.resolve(Object.fromEntries(params)) }) ??
      new Response(null, { status: 405 })
    );
  }
  return new Response(null, { status: 404 });
}
