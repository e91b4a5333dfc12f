import { Field, Input } from '@/components/ui/field';

/** Two inputs for a `Form`, named `password` and `repeated`. */
export function NewPasswordFields() {
  return (
    <>
      <Field label="New password" hint="At least 8 characters.">
        <Input name="password" type="password" autoComplete="new-password" required />
      </Field>
      <Field label="Repeat it">
        <Input name="repeated" type="password" autoComplete="new-password" required />
      </Field>
    </>
  );
}

export type NewPassword = Record<'password' | 'repeated', string>;

export function agreedPassword({ password, repeated }: NewPassword): string {
  if (password !== repeated) throw new Error('The two passwords differ. Type them again.');
  return password;
}
