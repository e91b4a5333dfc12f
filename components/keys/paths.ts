import { targetApi, targetPage, type Query } from '@/components/ui/paths';

export interface KeyRef {
  id: string;
  /** Null for the database in the target's URL. */
  db: number | null;
}

/** The empty key has an empty id, which `withQuery` would leave out. */
const withId = (path: string, id: string) =>
  `${path}${path.includes('?') ? '&' : '?'}id=${encodeURIComponent(id)}`;

/** The page of one key. `query` keeps a search open beside it. */
export function keyPage(target: string, { id, db }: KeyRef, query?: Query): string {
  return withId(targetPage(target, '/keys', { ...query, db }), id);
}

export function keyApi(target: string, { id, db }: KeyRef, rest = '', query?: Query): string {
  return withId(targetApi(target, `/key${rest}`, { ...query, db }), id);
}
