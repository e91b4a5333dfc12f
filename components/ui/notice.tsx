import clsx from 'clsx';
import type { ReactNode } from 'react';
import { TONES, type Tone } from './tone';

interface NoticeProps {
  tone?: Tone;
  title?: ReactNode;
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function Notice({ tone = 'info', title, action, className, children }: NoticeProps) {
  const { icon: Icon, soft, text } = TONES[tone];
  return (
    <div
      className={clsx('flex flex-wrap items-center gap-x-4 gap-y-2 rounded-xl px-4 py-3', soft, className)}
    >
      <div className="flex min-w-0 flex-1 basis-56 gap-2.5">
        <Icon aria-hidden size={16} className={clsx('mt-0.5 shrink-0', text)} />
        <div className="min-w-0 flex-1 space-y-0.5 wrap-anywhere">
          {title && <p className="font-semibold">{title}</p>}
          {children && <div>{children}</div>}
        </div>
      </div>
      {action}
    </div>
  );
}

/** Why an action failed, read out when it appears. Nothing while there is no error. */
export function ErrorNotice({ error, className }: { error: Error | null | undefined; className?: string }) {
  if (!error) return null;
  return (
    <div role="alert" className={className}>
      <Notice tone="bad" className="whitespace-pre-line">
        {error.message}
      </Notice>
    </div>
  );
}
