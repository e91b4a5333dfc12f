import type { KeyspaceReport } from '@/lib/keyspace/types';
import { plural } from '@/lib/support/format';

export interface Gaps {
  /** Primaries that could not be read, each with the reason. */
  missing: string[];
  refusedKeys: number;
}

export const NOT_WALKED =
  'Giant keys may be missing: a sample can pass over them, and the whole keyspace has not been walked yet.';
export const WALKED_SINCE =
  'The whole keyspace has been walked since this sample. Its biggest keys are listed; the next sample adds them to the patterns.';

/** What a reader must know to trust a report. */
export function notesFor(report: Omit<KeyspaceReport, 'notes'>, { missing, refusedKeys }: Gaps): string[] {
  const hasKeys = report.sampled > 0;
  const notes = [
    missing.length > 0 &&
      `The keys of ${plural(missing.length, 'primary', 'primaries')} are left out. ${missing[0]}`,
    refusedKeys > 0 &&
      `The server would not show ${plural(refusedKeys, 'key')} that it listed: an ACL hides them, or their slot is moving. They are left out.`,
    hasKeys && report.bytes === null && 'The server refuses MEMORY USAGE, so sizes are unknown.',
    hasKeys && report.usage === null && 'The server refuses OBJECT, so idle times are unknown.',
    report.bytes !== null && !report.walk.complete && NOT_WALKED,
  ];
  return notes.filter((note) => note !== false);
}
