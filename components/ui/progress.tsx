import clsx from 'clsx';
import { TONES, type Tone } from './tone';

interface ProgressProps {
  label: string;
  /** From 0 to 100; null while the total is unknown. */
  percent: number | null;
  tone?: Tone;
  className?: string;
}

/** A job's progress, or a share of a whole. */
export function Progress({ label, percent, tone = 'info', className }: ProgressProps) {
  const filled = Math.min(100, Math.max(0, percent ?? 100));
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent === null ? undefined : Math.round(filled)}
      className={clsx('h-1.5 overflow-hidden rounded-full bg-line', className)}
    >
      <div
        className={clsx(
          'h-full rounded-full',
          TONES[tone].solid,
          percent === null && 'animate-pulse opacity-50',
        )}
        style={{ width: `${filled}%` }}
      />
    </div>
  );
}
