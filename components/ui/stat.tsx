import clsx from 'clsx';
import type { ReactNode } from 'react';
import { TONES, type Tone } from './tone';

interface StatProps {
  label: string;
  value: ReactNode;
  /** A line under the value, such as "of 4 GB". */
  hint?: ReactNode;
  tone?: Tone;
  children?: ReactNode;
}

/** One headline figure. Put it in `Stats`. */
export function Stat({ label, value, hint, tone, children }: StatProps) {
  const look = tone && tone !== 'neutral' ? TONES[tone] : null;
  return (
    <div role="group" aria-label={label} className="min-w-0 rounded-xl border bg-surface px-4 py-3 shadow-xs">
      <p className="text-xs font-medium text-muted">{label}</p>
      <p
        className={clsx(
          'mt-0.5 flex items-center gap-1.5 text-xl font-semibold tracking-tight tabular-nums',
          look?.text,
        )}
      >
        {value}
        {look && <look.icon aria-hidden size={15} className="shrink-0" />}
      </p>
      {hint && <div className="mt-0.5 text-xs text-muted">{hint}</div>}
      {children && <div className="mt-2">{children}</div>}
    </div>
  );
}

export function Stats({ className, children }: { className?: string; children: ReactNode }) {
  return (
    <div
      className={clsx(
        'grid grid-cols-2 gap-3 sm:grid-cols-3 lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none',
        className,
      )}
    >
      {children}
    </div>
  );
}
