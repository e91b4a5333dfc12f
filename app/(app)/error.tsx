'use client';

import { TriangleAlert } from 'lucide-react';
import { Button } from '@/components/ui/button';
import { Empty } from '@/components/ui/loaded';

export default function PageError({ error }: { error: Error }) {
  return (
    <Empty
      icon={TriangleAlert}
      title="This page could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      <p>Reloading helps after an upgrade. If it happens again, Cachescope’s log may say why.</p>
      <p className="code mt-3 p-2">{error.message}</p>
    </Empty>
  );
}
