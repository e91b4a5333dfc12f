import type { Role } from '@/lib/auth/types';
import type { KeyspaceReport } from '@/lib/keyspace/types';

/** Viewers see no key names. */
export function reportFor(role: Role, report: KeyspaceReport): KeyspaceReport {
  if (role === 'admin') return report;
  return { ...report, biggest: report.biggest.map((key) => ({ ...key, id: null, name: null })) };
}
