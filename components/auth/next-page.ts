/** Where to go after signing in: a page of this site, never another host. */
export function nextPage(wanted: string | string[] | undefined): string {
  return typeof wanted === 'string' && /^\/(?![/\\])[^\p{Cc}]*$/u.test(wanted) ? wanted : '/';
}
