import type { Schema } from '@/lib/store/migrate';
import type { Core } from '../core';

export const schemas: Schema[] = [];

export function create(deps: Core) {
  void deps;
  return {};
}
