import { whyUnknown } from './judge';
import type { Progress } from './state';
import { isMeantToBeFull } from './summary';
import type { Alert, AlertView, Unevaluated } from './types';
import { currentWording, type Slot, type Watch } from './watch';

const STATES = ['firing', 'pending', 'resolved'];
const SEVERITIES = ['critical', 'warning', 'info'];

const QUIET = {
  id: null,
  firedAt: null,
  dueAt: null,
  resolution: null,
  evidence: [],
  unknown: null,
  isRecovering: false,
  silencedUntil: null,
  isMeantToBeFull: false,
};

function ruleFields({ name, metric, direction, threshold, severity }: Alert['rule']) {
  return { rule: name, metric, direction, threshold, severity };
}

export function storedView(alert: Alert): AlertView {
  const { id, target, firedAt, summary, evidence, resolution } = alert;
  return {
    ...QUIET,
    ...ruleFields(alert.rule),
    ...{ id, target, firedAt, summary, evidence },
    state: resolution ? 'resolved' : 'firing',
    value: (resolution ?? alert).value,
    since: resolution?.at ?? firedAt,
    resolution: resolution?.summary ?? null,
  };
}

function liveView(watch: Watch, slot: Slot, progress: Progress): AlertView {
  const { rule, alert } = slot;
  const wording = currentWording(watch, slot);
  const live = {
    value: wording?.value ?? null,
    summary: (wording ?? alert)?.summary ?? 'The threshold was crossed, and then the data stopped.',
    unknown: slot.verdict === 'unknown' ? whyUnknown(rule, watch.state) : null,
    isMeantToBeFull: watch.state !== null && isMeantToBeFull(rule, watch.state),
  };
  if (progress.phase === 'firing') {
    return { ...storedView(alert!), ...live, isRecovering: progress.clearSince !== null };
  }
  const { activeAt: since, dueAt } = progress;
  return { ...QUIET, ...ruleFields(rule), ...live, target: watch.target, state: 'pending', since, dueAt };
}

export function activeViews(watches: Watch[]): AlertView[] {
  const views: AlertView[] = [];
  for (const watch of watches) {
    watch.slots.forEach((slot) => slot.progress && views.push(liveView(watch, slot, slot.progress)));
  }
  return views;
}

/** Trouble first. */
export function byUrgency(a: AlertView, b: AlertView): number {
  const bySeverity =
    a.state === 'resolved' ? 0 : SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
  return STATES.indexOf(a.state) - STATES.indexOf(b.state) || bySeverity || b.since - a.since;
}

/** A target that is down, or not yet polled, is left out: that is said once, elsewhere. */
export function unevaluated(watches: Watch[]): Unevaluated[] {
  const byRule = new Map<string, Unevaluated[]>();
  for (const { target, state, slots } of watches) {
    if (!state || state.status === 'down' || state.status === 'connecting') continue;
    for (const { rule, verdict } of slots.values()) {
      if (verdict !== 'unknown') continue;
      const reason = whyUnknown(rule, state);
      const groups = byRule.get(rule.name) ?? [];
      const group = groups.find((other) => other.reason === reason);
      if (group) group.targets.push(target);
      else byRule.set(rule.name, [...groups, { rule: rule.name, reason, targets: [target] }]);
    }
  }
  return [...byRule.values()].flat();
}
