import type { MetricName } from './catalogue';
import type { History } from './history/history';
import type { Columns, TargetState } from './types';

const HEADLINE = [
  'memory_percent',
  'used_memory',
  'hit_percent',
  'evictions_per_sec',
  'ops_per_sec',
  'connected_clients',
  'keys',
] as const satisfies MetricName[];
const SPARKLINE_POLLS = 60;

export type BriefTarget = Omit<TargetState, 'nodes' | 'current'> & {
  nodeCount: number;
  current: Record<(typeof HEADLINE)[number], number | null>;
};

export interface Sparklines {
  t: number[];
  series: Columns;
}

/** A state is replaced at every poll, so whatever is made from it is made once however many people look. */
function oncePerPoll<T, A extends unknown[]>(make: (state: TargetState, ...args: A) => T) {
  const made = new WeakMap<TargetState, T>();
  return (state: TargetState, ...args: A): T => {
    if (!made.has(state)) made.set(state, make(state, ...args));
    return made.get(state) as T;
  };
}

const briefJson = oncePerPoll(({ nodes, current, ...rest }) => {
  const rounded = HEADLINE.map((name) => [name, current[name] && Math.round(current[name] * 1000) / 1000]);
  return JSON.stringify({ ...rest, nodeCount: nodes.length, current: Object.fromEntries(rounded) });
});
const fullJson = oncePerPoll((state) => JSON.stringify(state));

/** `{targets: [...]}`. The brief form, for a fleet's overview, is a tenth of the size. */
export function targetListJson(states: TargetState[], brief: boolean): string {
  return `{"targets":[${states.map((state) => (brief ? briefJson : fullJson)(state)).join(',')}]}`;
}

export const sparklinesOf = oncePerPoll((state, history: History): Sparklines => {
  const to = state.at ?? Date.now();
  const { t, series } = history.query({
    target: state.name,
    metrics: [...HEADLINE],
    from: to - SPARKLINE_POLLS * state.pollMs,
    to,
  });
  return { t, series };
});
