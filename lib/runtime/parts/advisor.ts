import type { Schema } from '@/lib/store/migrate';
import type { Core } from '../core';
import type * as keyspacePart from './keyspace';
import type * as feedsPart from './feeds';
import type * as sizingPart from './sizing';

export const schemas: Schema[] = [];

export function create(
  deps: Core & {
    keyspace: ReturnType<typeof keyspacePart.create>;
    feeds: ReturnType<typeof feedsPart.create>;
    sizing: ReturnType<typeof sizingPart.create>;
  },
) {
  void deps;
  return {};
}
