interface Page {
  path: string;
  label: string;
  adminOnly?: true;
}

const MAIN_PAGES: Page[] = [
  { path: '/', label: 'Overview' },
  { path: '/alerts', label: 'Alerts' },
  { path: '/audit', label: 'Audit', adminOnly: true },
  { path: '/settings', label: 'Settings' },
];

/** Paths under `/targets/NAME`. */
const TARGET_PAGES: Page[] = [
  { path: '', label: 'Charts' },
  { path: '/keyspace', label: 'Keyspace' },
  { path: '/keys', label: 'Keys', adminOnly: true },
  { path: '/feeds', label: 'Feeds' },
  { path: '/advisor', label: 'Advisor' },
  { path: '/activity', label: 'Activity' },
  { path: '/connection', label: 'Connection' },
];

export const mainPages = (isAdmin: boolean) => MAIN_PAGES.filter((page) => isAdmin || !page.adminOnly);
export const targetPages = (isAdmin: boolean) => TARGET_PAGES.filter((page) => isAdmin || !page.adminOnly);
