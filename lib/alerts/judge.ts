import type { Direction } from '@/lib/config/rule-schema';
import { CATALOGUE, type MetricName, type Values } from '@/lib/metrics/catalogue';
import type { TargetState } from '@/lib/metrics/types';
import type { BoundRule } from './bind';
import type { Verdict } from './state';

/** What a rule is judged on: a poll, or a point of history. */
export interface Observation {
  values: Partial<Values>;
  isDown: boolean;
  /** The totals lack a node. */
  partial: boolean;
  /** That node holds keys. History does not say, so there `partial` stands in. */
  lacksPrimary?: boolean;
}

export const isPast = (value: number, direction: Direction, limit: number) =>
  direction === 'above' ? value > limit : value < limit;

/** Whether a missing node could hide a higher value. */
function isLowerBound(metric: MetricName, partial: boolean): boolean {
  if (!partial || metric === 'up' || metric === 'nodes_down') return false;
  return typeof CATALOGUE[metric].combine === 'string';
}

export function observe(state: TargetState): Observation {
  const isDown = state.status === 'down';
  if (state.status === 'connecting') return { values: {}, isDown, partial: false };
  if (isDown) return { values: { up: 0 }, isDown, partial: false };
  return { values: state.current, isDown, partial: state.partial, lacksPrimary: state.lacksPrimary };
}

export function judge(rule: BoundRule, observation: Observation): Verdict {
  const { values, isDown, lacksPrimary = observation.partial } = observation;
  // A replica can stay dead for weeks, and must not keep every alert open. Only rules about replicas miss it.
  const partial = rule.metric.startsWith('replica') ? observation.partial : lacksPrimary;

  // A target that is down raises one alert, not one for each thing that follows from it.
  if (isDown && rule.metric !== 'up') return 'unknown';

  if (rule.onlyIf) {
    const guard = values[rule.onlyIf.metric];
    if (guard == null) return 'unknown';
    if (!isPast(guard, rule.onlyIf.direction, rule.onlyIf.threshold)) return partial ? 'unknown' : 'clear';
  }

  // A server that answers and reports no link is not a replica, perhaps because it was just promoted.
  const isPrimary = rule.metric === 'replica_link_down' && values.up === 1;
  const value = values[rule.metric] ?? (isPrimary ? 0 : null);
  if (value === null) return 'unknown';

  // The node that is missing may be the full one, or the one that had the keys.
  const mayBeHigher = isLowerBound(rule.metric, partial);
  if (isPast(value, rule.direction, rule.threshold)) {
    return mayBeHigher && rule.direction === 'below' ? 'unknown' : 'breach';
  }
  if (isPast(value, rule.direction, rule.recoverAt)) return 'between';
  return mayBeHigher && rule.direction === 'above' ? 'unknown' : 'clear';
}

/** Why `judge` said "unknown", in words. */
export function whyUnknown(rule: BoundRule, state: TargetState | null): string {
  if (!state || state.status === 'connecting') return 'The target has not answered yet.';
  if (state.status === 'down') return 'The target is down.';
  const metric = [rule.onlyIf?.metric, rule.metric].find((name) => name && state.current[name] === null);
  if ((state.lacksPrimary ?? state.partial) || !metric)
    return 'A node does not answer, so the totals are incomplete.';
  if (metric === 'memory_percent' || metric === 'memory_limit') {
    return "There is no memory limit: set maxmemory on the server, or the target's memoryLimit.";
  }
  if (metric === 'hit_percent' && state.current.lookups_per_sec === 0) return 'There are no lookups.';
  if (CATALOGUE[metric].rate && state.current.ops_per_sec === null) {
    return state.nodes.find((node) => node.error)?.error ?? 'A rate needs two polls in a row.';
  }
  return `The server does not report ${metric}.`;
}
