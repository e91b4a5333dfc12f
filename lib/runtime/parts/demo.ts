import type { Demo } from '@/lib/demo/start';
import type { Schema } from '@/lib/store/migrate';
import type { Core } from '../core';

export const schemas: Schema[] = [];

export function create(deps: Core & { shop: Demo | null }) {
  return { shop: deps.shop };
}
