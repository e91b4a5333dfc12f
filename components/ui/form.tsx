'use client';

import type { ComponentProps } from 'react';

interface FormProps<Name extends string> extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  onSubmit(values: Record<Name, string>, form: HTMLFormElement): void;
}

/** A form whose named inputs keep their own values until it is sent. */
export function Form<Name extends string>({ onSubmit, ...rest }: FormProps<Name>) {
  return (
    <form
      // Sent before the script has loaded, a GET would put a password in the address.
      method="post"
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        onSubmit(Object.fromEntries(new FormData(form)) as Record<Name, string>, form);
      }}
      {...rest}
    />
  );
}
