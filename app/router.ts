/// <reference types="next" />
import type { Handler } from '@/lib/http/route';
import { createRouter } from '@/lib/http/router';

const files = import.meta.glob<Record<string, Handler>>('./**/route.ts', { eager: true });

/** Every route, for the web server to call directly. */
export const dispatch = createRouter(
  Object.entries(files).map(([file, handlers]) => ({
    path: file.slice('.'.length, -'/route.ts'.length),
    load: () => handlers,
  })),
);
