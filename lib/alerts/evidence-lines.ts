import type { Marker } from '@/lib/metrics/types';
import { formatDuration } from '@/lib/support/format';

/** How far back a restart, a slow command or the growth of a pattern may explain an alert. */
export const EVIDENCE_WINDOW_MS = 15 * 60_000;

const CAUSES: Marker['kind'][] = ['restart', 'failover', 'config'];

const before = (at: number, now: number) =>
  now - at < 1000 ? 'Just before' : `${formatDuration(now - at)} before`;

/** Newest first. */
export function changeLines(markers: Marker[], now: number): string[] {
  return markers
    .filter(({ kind }) => CAUSES.includes(kind))
    .reverse()
    .map(({ at, text }) => `${before(at, now)}: ${text}.`);
}
