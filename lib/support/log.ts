import pino, { type Logger } from 'pino';

export type { Logger };

/** One JSON object a line on stderr, which leaves stdout to what a command prints for people. */
export function createLogger(level = process.env.CACHESCOPE_LOG_LEVEL || 'info'): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Client libraries hang command arguments and URLs on their errors, so only the stack is kept.
      serializers: { err: (error: unknown) => (error instanceof Error ? error.stack : String(error)) },
    },
    process.stderr,
  );
}
