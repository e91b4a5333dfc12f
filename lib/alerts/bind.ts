import type { Rule } from '@/lib/config/rule-schema';

/** A rule as it applies to one target. */
export type BoundRule = Omit<Rule, 'enabled' | 'targets' | 'overrides' | 'recoverAt'> & { recoverAt: number };

/** Null where the rule does not apply. */
export function bindRule(rule: Rule, target: string): BoundRule | null {
  const { enabled, targets, overrides, ...common } = rule;
  const own = overrides.find((override) => override.target === target);
  if (!enabled || own?.enabled === false || (targets && !targets.includes(target))) return null;

  const threshold = own?.threshold ?? rule.threshold;
  const recoverAt = rule.recoverAt ?? rule.threshold;
  // A target with its own threshold keeps the rule's margin, in proportion.
  const isScaled = threshold !== rule.threshold;
  const scaled = rule.threshold === 0 ? threshold : threshold * (recoverAt / rule.threshold);
  return { ...common, threshold, recoverAt: own?.recoverAt ?? (isScaled ? scaled : recoverAt) };
}
