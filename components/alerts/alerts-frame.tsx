'use client';

import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { PageHeader } from '@/components/ui/page-header';
import { LinkTabs } from '@/components/ui/tabs';

const TABS = {
  Now: '',
  History: '/history',
  Rules: '/rules',
  Silences: '/silences',
  Receivers: '/receivers',
  Deliveries: '/deliveries',
};

export function AlertsFrame({ children }: { children: ReactNode }) {
  const path = usePathname();
  const tabs = Object.entries(TABS).map(([label, rest]) => {
    const href = `/alerts${rest}`;
    return { label, href, current: rest ? path.startsWith(href) : path === href };
  });
  return (
    <div className="space-y-4">
      <PageHeader title="Alerts" />
      <LinkTabs label="Alerts" tabs={tabs} />

      {children}
    </div>
  );
}
