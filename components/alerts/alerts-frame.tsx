'use client';

import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { ALERT_PAGES } from '@/components/shell/pages';
import { PageHeader } from '@/components/ui/page-header';
import { LinkTabs } from '@/components/ui/tabs';

export function AlertsFrame({ children }: { children: ReactNode }) {
  const path = usePathname();
  const current = ALERT_PAGES.findLast((page) => path.startsWith(page.path));
  const tabs = ALERT_PAGES.map((page) => ({ label: page.label, href: page.path, current: page === current }));
  return (
    <div className="space-y-4">
      <PageHeader title="Alerts" />
      <LinkTabs label="Alerts" tabs={tabs} />
      {children}
    </div>
  );
}
