import clsx from 'clsx';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { TONES, type Tone } from './tone';

export interface TileWords {
  tone: Tone;
  /** Undefined while it loads. */
  title?: string;
  detail?: ReactNode;
}

/** For the element round a `TileFace`. Its parent fixes its height, so that news never moves the page. */
export function tileClass(tone: Tone): string {
  return clsx(
    'flex size-full gap-2.5 rounded-xl border px-3.5 py-2.5 text-left',
    tone === 'ok' || tone === 'neutral' ? 'bg-surface shadow-xs' : ['border-transparent', TONES[tone].soft],
  );
}

interface TileFaceProps extends TileWords {
  icon?: LucideIcon;
  /** At the far end, to show what a press does. */
  cue?: ReactNode;
  /** How many lines it may take, such as `line-clamp-3`. */
  className?: string;
}

/** One piece of news: an icon, a headline and a line or two more. */
export function TileFace({ tone, title, detail, icon, cue, className }: TileFaceProps) {
  if (title === undefined) return <span className="sr-only">Checking…</span>;
  const Icon = icon ?? TONES[tone].icon;
  return (
    <>
      <Icon aria-hidden size={16} className={clsx('mt-px shrink-0', TONES[tone].text)} />
      <span className={clsx('min-w-0 flex-1 self-start text-[13px] leading-4.5 wrap-anywhere', className)}>
        <span className="text-sm leading-4.5 font-semibold">{title}</span>
        {detail && (
          <>
            {' '}
            <br />
            {detail}
          </>
        )}
      </span>
      {cue}
    </>
  );
}
