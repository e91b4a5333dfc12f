import type { Condition, Rule } from '@/lib/config/rule-schema';

/** A rule as it applies to one target. */
export type BoundRule = Omit<Rule, 'enabled' | 'targets' | 'overrides' | 'recoverAt'> & { recoverAt: number };

/** The recovery threshold that keeps a rule's margin, in proportion, when its threshold moves. */
export function movedRecovery(
  { metric, direction, threshold: was, recoverAt }: Condition & { recoverAt: number },
  threshold: number,
): number {
  if (threshold === was) return recoverAt;
  // A hit rate ends at 100%, and an alert that had to pass that would never recover: scale the misses.
  const origin = metric === 'hit_percent' && direction === 'below' && threshold > was ? 100 : 0;
  if (was === origin) return threshold;
  return origin + (threshold - origin) * ((recoverAt - origin) / (was - origin));
}

/** Null where the rule does not apply. */
export function bindRule(rule: Rule, target: string): BoundRule | null {
  const { enabled, targets, overrides, ...common } = rule;
  const own = overrides.find((override) => override.target === target);
  if (!enabled || own?.enabled === false || (targets && !targets.includes(target))) return null;

  const threshold = own?.threshold ?? rule.threshold;
  const recoverAt = rule.recoverAt ?? rule.threshold;
  return {
    ...common,
    threshold,
    recoverAt: own?.recoverAt ?? movedRecovery({ ...common, recoverAt }, threshold),
  };
}
