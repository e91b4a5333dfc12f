export type Query = Record<string, string | number | boolean | null | undefined>;

/** Adds the query's values, leaving out those that are null, undefined or empty. */
export function withQuery(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value != null && value !== '') search.set(key, String(value));
  }
  const text = search.toString();
  return text ? `${path}?${text}` : path;
}

/** A page of a target, for `Link` and the router. Names are free text, so they are always escaped. */
export function targetPage(name: string, rest = '', query?: Query): string {
  return withQuery(`/targets/${encodeURIComponent(name)}${rest}`, query);
}

/** An API call of a target, for `api` and `useApi`. */
export function targetApi(name: string, rest = '', query?: Query): string {
  return `/api/v1${targetPage(name, rest, query)}`;
}

/** For `fetch`, `location` and plain links such as downloads; `Link` and the router add the base themselves. */
export function withBasePath(path: string): string {
  return `${process.env.NEXT_PUBLIC_BASE_PATH ?? ''}${path}`;
}
