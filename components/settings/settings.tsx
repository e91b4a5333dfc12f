'use client';

import { PageHeader } from '@/components/ui/page-header';
import { useSession } from '@/components/ui/session';
import { OwnPassword } from './own-password';
import { Tokens } from './tokens';
import { Users } from './users';

export function Settings() {
  const { user, isAdmin } = useSession();
  return (
    <div className="space-y-4">
      <PageHeader title="Settings" description={`Signed in as ${user.name}`} />
      <div className="grid items-start gap-4 lg:grid-cols-[2fr_1fr]">
        {isAdmin && (
          <div className="min-w-0 space-y-4">
            <Users />
            <Tokens />
          </div>
        )}
        <OwnPassword />
      </div>
    </div>
  );
}
