import type { Schema } from '@/lib/store/migrate';
import type { Core } from '../core';
import type * as keyspacePart from './keyspace';
import type * as advisorPart from './advisor';

export const schemas: Schema[] = [];

export function create(
  deps: Core & {
    keyspace: ReturnType<typeof keyspacePart.create>;
    advisor: ReturnType<typeof advisorPart.create>;
  },
) {
  void deps;
  return {};
}
