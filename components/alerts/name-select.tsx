'use client';

import type { ComponentProps } from 'react';
import { Select } from '@/components/ui/field';
import { useNames } from './use-names';

interface NameSelectProps extends Omit<ComponentProps<'select'>, 'value' | 'onChange'> {
  kind: Parameters<typeof useNames>[0];
  /** The label of the empty choice, where there is one. */
  any?: string;
  value: string;
  onChange(name: string): void;
}

/** One target, rule or receiver. A name that no longer exists stays a choice while it is the value. */
export function NameSelect({ kind, any, value, onChange, ...rest }: NameSelectProps) {
  const names = new Set([...(useNames(kind) ?? []), ...(value ? [value] : [])]);
  return (
    <Select value={value} onChange={(event) => onChange(event.target.value)} {...rest}>
      {any && <option value="">{any}</option>}
      {[...names].map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </Select>
  );
}
