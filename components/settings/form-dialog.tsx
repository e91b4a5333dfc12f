'use client';

import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { Form } from '@/components/ui/form';
import { ErrorNotice } from '@/components/ui/notice';
import { useAction, type Send } from '@/components/ui/use-action';

interface FormDialogProps<Name extends string> {
  title: string;
  description?: string;
  submitLabel: string;
  save(send: Send, values: Record<Name, string>): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** A small form that closes once it is saved. */
export function FormDialog<Name extends string>(props: FormDialogProps<Name>) {
  const { title, description, submitLabel, save, onClose, children } = props;
  const action = useAction(async (send, values: Record<Name, string>) => {
    await save(send, values);
    onClose();
  });
  return (
    <Dialog size="sm" title={title} description={description} onClose={onClose}>
      <Form<Name> onSubmit={(values) => action.run(values)}>
        {children}
        <ErrorNotice error={action.error} />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" pending={action.pending}>
            {submitLabel}
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}
