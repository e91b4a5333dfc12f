'use client';

import Link from 'next/link';
import { targetPage } from '@/components/ui/paths';
import { useSession } from '@/components/ui/session';
import { useTargetName } from '@/components/ui/use-target';

/** Where an admin can list a pattern's keys; null for viewers. */
export function usePatternHref() {
  const target = useTargetName();
  const { isAdmin } = useSession();
  return ({ pattern }: { pattern: string }) => (isAdmin ? targetPage(target, '/keys', { pattern }) : null);
}

export function Dot({ color }: { color: string }) {
  return (
    <span aria-hidden className="inline-block size-2.5 shrink-0 rounded-sm" style={{ background: color }} />
  );
}

/** A key or a pattern. Long ones are cut, with the whole in a tooltip. */
export function Name({ href, children }: { href: string | null; children: string }) {
  const className = 'line-clamp-2 min-w-28 font-mono text-[13px] wrap-anywhere';
  return href ? (
    <Link href={href} prefetch={false} title={children} className={`link ${className}`}>
      {children}
    </Link>
  ) : (
    <span title={children} className={className}>
      {children}
    </span>
  );
}
