import fs from 'node:fs';
import path from 'node:path';
import { createRouter, type RouteFile } from '@/lib/http/router';

const APP = path.join(import.meta.dirname, '../../app');

/** Every route file, found as Next.js finds them. */
export const ROUTES: RouteFile[] = fs
  .readdirSync(APP, { recursive: true, encoding: 'utf8' })
  .filter((file) => /(^|\/)route\.[jt]sx?$/.test(file))
  .sort()
  .map((file) => ({
    path: `/${path.dirname(file)}`.replace(/\/\([^)]*\)/g, ''),
    load: () => import(/* @vite-ignore */ path.join(APP, file)),
  }));

/** Hands a request to its route in this process, with no build and no web server. */
export const dispatch = createRouter(ROUTES);
