'use client';

import clsx from 'clsx';
import { Inbox, LoaderCircle, Lock, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button';
import { Notice } from './notice';
import type { ApiQuery } from './use-api';

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  /** Why it is empty, and what to do next. */
  children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, action, children }: EmptyProps) {
  return (
    <div className="mx-auto flex max-w-md flex-col items-center px-4 py-10 text-center">
      <span className="mb-3 rounded-full bg-subtle p-2.5 text-muted">
        <Icon aria-hidden size={20} />
      </span>
      <p className="font-semibold wrap-anywhere">{title}</p>
      {children && <div className="mt-1 text-balance wrap-anywhere text-muted">{children}</div>}
      {action && <div className="mt-4 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}

export function Loading({ label = 'Loading…', className }: { label?: string; className?: string }) {
  return (
    <div role="status" className={clsx('flex items-center justify-center gap-2 py-10 text-muted', className)}>
      <LoaderCircle aria-hidden size={16} className="animate-spin" />
      {label}
    </div>
  );
}

interface LoadedProps<T> {
  query: ApiQuery<T>;
  /** What is being read, such as "alerts". */
  what?: string;
  /** Shown in place of the children when it returns something, usually an `Empty`. */
  empty?(data: T): ReactNode;
  children(data: T): ReactNode;
}

/** The loading, refused, failed and empty states of a query. Data stays on screen when a refresh fails. */
export function Loaded<T>({ query, what = 'this', empty, children }: LoadedProps<T>) {
  const { data, error, mutate } = query;
  if (data !== undefined) {
    return (
      <>
        {/* When Cachescope itself is away, the page's banner says so once. */}
        {error && error.status !== 0 && (
          <Notice tone="warn" title="This is the last answer that worked" className="mb-3">
            {error.message}
          </Notice>
        )}
        {empty?.(data) || children(data)}
      </>
    );
  }
  if (!error) return <Loading label={what === 'this' ? undefined : `Loading ${what}…`} />;
  const refused = error.status === 403;
  return (
    <Empty
      icon={refused ? Lock : TriangleAlert}
      title={refused ? `You cannot see ${what}` : `Could not load ${what}`}
      action={!refused && <Button onClick={() => void mutate()}>Try again</Button>}
    >
      {error.message}
    </Empty>
  );
}
