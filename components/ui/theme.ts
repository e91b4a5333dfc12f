export const THEME_COOKIE = 'cachescope_theme';

/** Switches to the other theme. Choosing the system's own theme goes back to following the system. */
export function toggleTheme(): void {
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (root.dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) delete root.dataset.theme;
  else root.dataset.theme = next;
  document.cookie = `${THEME_COOKIE}=${next}; path=/; samesite=lax; max-age=${next === system ? 0 : 31_536_000}`;
}
