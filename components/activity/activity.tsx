'use client';

import { useQueryState } from 'nuqs';
import { Select } from '@/components/ui/field';
import { useTarget } from '@/components/ui/use-target';
import { ClientsCard } from './clients-card';
import { CommandsCard } from './commands-card';
import { HotKeysCard } from './hot-keys-card';
import { SlowCard } from './slow-card';

export function Activity() {
  const { nodes } = useTarget();
  const [wanted, setNode] = useQueryState('node');
  const node = nodes.some(({ address }) => address === wanted) ? wanted : null;
  return (
    <div className="space-y-4">
      {nodes.length > 1 && (
        <Select
          aria-label="Node"
          value={node ?? ''}
          onChange={(event) => void setNode(event.target.value || null)}
        >
          <option value="">All nodes</option>
          {nodes.map(({ address, role }) => (
            <option key={address} value={address}>
              {address} ({role})
            </option>
          ))}
        </Select>
      )}
      <div className="grid gap-4 lg:grid-cols-2">
        <CommandsCard node={node} />
        <HotKeysCard node={node} />
      </div>
      <SlowCard node={node} />
      <ClientsCard node={node} />
    </div>
  );
}
