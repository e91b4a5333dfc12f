'use client';

import { TriangleAlert } from 'lucide-react';
import { Button } from '@/components/ui/button';
import { Empty } from '@/components/ui/loaded';

export default function PageError({ error }: { error: Error & { digest?: string } }) {
  return (
    <Empty
      icon={TriangleAlert}
      title="This page could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      <p>Reloading helps after an upgrade. If it happens again, Cachescope’s log may say why.</p>
      <p className="code mt-3 p-2">{error.digest ? `Look in the log for ${error.digest}` : error.message}</p>
    </Empty>
  );
}
