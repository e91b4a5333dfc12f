import { z } from 'zod';
import { duration, name, number } from './units';

/** A family of feeds: the sorted sets of a target that match a pattern. */
export const feedSchema = z.strictObject({
  target: name,
  pattern: z.string().trim().min(1),
  cap: number.optional(),
  maxAge: duration().optional(),
});
