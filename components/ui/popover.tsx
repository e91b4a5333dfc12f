'use client';

import { CircleHelp } from 'lucide-react';
import { Popover as Primitive } from 'radix-ui';
import type { ReactElement, ReactNode } from 'react';

interface PopoverProps extends Primitive.PopoverProps {
  label: string;
  /** A button. */
  trigger: ReactElement;
  align?: 'start' | 'center' | 'end';
}

export function Popover({ label, trigger, align = 'center', children, ...root }: PopoverProps) {
  return (
    <Primitive.Root {...root}>
      <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          aria-label={label}
          align={align}
          sideOffset={6}
          collisionPadding={8}
          className="floating max-h-(--radix-popover-content-available-height) max-w-[calc(100vw-1rem)] overflow-y-auto p-3 outline-none"
        >
          {children}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

/** An explanation behind a question mark. It opens on a press, so it works by touch and keyboard too. */
export function Help({ about, children }: { about: string; children: ReactNode }) {
  const label = `About ${about}`;
  return (
    <Popover
      label={label}
      trigger={
        <button
          type="button"
          aria-label={label}
          className="-my-1 inline-flex size-6 items-center justify-center rounded-full align-middle text-muted hover:text-ink"
        >
          <CircleHelp aria-hidden size={14} />
        </button>
      }
    >
      <div className="max-w-72 text-[13px]">{children}</div>
    </Popover>
  );
}
