import type { z } from 'zod';
import { AppError } from '@/lib/support/errors';

export interface Problem {
  path: PropertyKey[];
  message: string;
}

const KINDS: Record<string, string> = {
  array: 'a list',
  object: 'keys and values',
  record: 'keys and values',
  string: 'text',
};

/** Plainer words for zod's own messages. They never repeat the input, which may be a secret. */
export const plainMessages: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'invalid_type') return undefined;
  return issue.input === undefined
    ? 'is required'
    : `expected ${KINDS[issue.expected] ?? `a ${issue.expected}`}`;
};

export function problemsOf(error: z.ZodError): Problem[] {
  return error.issues.flatMap((issue): Problem[] => {
    if (issue.code === 'invalid_key')
      return [{ path: issue.path, message: issue.issues[0]?.message ?? issue.message }];
    if (issue.code !== 'unrecognized_keys') return [issue];
    return issue.keys.map((key) => ({
      path: [...issue.path, key],
      message: key.includes(':') ? 'needs a space after the ":"' : 'unknown key',
    }));
  });
}

/** `targets[0].url`. In `password:abc`, typed without its space, the secret has become part of the key. */
export function formatPath(path: PropertyKey[]): string {
  return path
    .map((key) =>
      typeof key === 'number' ? `[${key}]` : `.${String(key).replace(/^(\w+):(?!\d+$).*/s, '$1')}`,
    )
    .join('')
    .replace(/^\./, '');
}

/** Parses what a form or a script sent. The error's `fields` lets a form put each message by its field. */
export function parseInput<T extends z.ZodType>(schema: T, input: unknown): z.output<T> {
  const result = schema.safeParse(input, { error: plainMessages });
  if (result.success) return result.data;
  const problems = problemsOf(result.error)
    .slice(0, 10)
    .map(({ path, message }) => [formatPath(path), message]);
  throw new AppError('invalid', problems.map((parts) => parts.filter(Boolean).join(': ')).join('; '), {
    fields: Object.fromEntries(problems),
  });
}
