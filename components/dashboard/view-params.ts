import { parseAsInteger, parseAsString } from 'nuqs/server';

/** The range and node in the address of a target's charts. */
export const VIEW_PARAMS = {
  range: parseAsString,
  from: parseAsInteger,
  to: parseAsInteger,
  node: parseAsString,
};
