'use client';

import Link from 'next/link';
import { buttonClass } from '@/components/ui/button';
import { useSession } from '@/components/ui/session';

/** Leads an admin straight to the open form. */
export function AddReceiver() {
  if (!useSession().isAdmin) return null;
  return (
    <Link href="/alerts/receivers?add=true" prefetch={false} className={buttonClass({ size: 'sm' })}>
      Add a receiver
    </Link>
  );
}
