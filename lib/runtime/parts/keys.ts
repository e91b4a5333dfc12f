import type { Schema } from '@/lib/store/migrate';
import type { Core } from '../core';
import type * as keyspacePart from './keyspace';

export const schemas: Schema[] = [];

export function create(deps: Core & { keyspace: ReturnType<typeof keyspacePart.create> }) {
  void deps;
  return {};
}
