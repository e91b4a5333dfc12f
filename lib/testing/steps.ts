import type { Steps } from '@/lib/jobs/turns';

/** Runs `steps` to their end with no pause. */
export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
