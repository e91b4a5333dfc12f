import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Rule } from '@/lib/config/rule-schema';
import type { TargetState } from '@/lib/metrics/types';
import type { Journal } from '@/lib/notify/journal';
import type { AlertLog, Hold } from './alert-log';
import type { Announcer, Wording } from './announcer';
import { bindRule, type BoundRule } from './bind';
import { rankEvidence, type Gathering } from './evidence';
import { faultyNodes, judge, observe } from './judge';
import { FIRING, step, type Progress, type Verdict } from './state';
import { describeBreach, describeRecovery } from './summary';
import type { Alert } from './types';

/** How long a notification waits for evidence. What comes later is still kept with the alert. */
const EVIDENCE_WAIT_MS = 100;

/** One rule on one target. */
export interface Slot {
  rule: BoundRule;
  verdict: Verdict;
  progress: Progress | null;
  alert: Alert | null;
  /** Set while a new alert waits for its evidence: calling it ends the wait. */
  announce?: () => void;
}

export interface Watch {
  target: string;
  url: string;
  /** Null until the first poll after a start. */
  state: TargetState | null;
  slots: Slot[];
}

export interface EngineOptions {
  rules(): Rule[];
  alerts: AlertLog;
  journal: Journal;
  announcer: Announcer;
  gather(target: string, now: number, isDown: boolean): Gathering;
  /** Called once when an alert fires and once when it resolves. */
  onChange(alert: Alert): void;
}

/** The value and words of the latest poll, if it says anything about this rule. */
export function currentWording({ state }: Watch, { rule, verdict, alert }: Slot): Wording | null {
  if (!state || verdict === 'unknown') return null;
  const value = observe(state).values[rule.metric] ?? null;
  return { value, summary: verdict === 'breach' || !alert ? describeBreach(rule, state) : alert.summary };
}

/** Runs every rule after every poll. A poll that changes no state touches nothing but memory. */
export class Engine {
  readonly watches = new Map<string, Watch>();
  private readonly firing = new Map<Slot, Watch>();
  private seq: number;

  constructor(private readonly options: EngineOptions) {
    this.seq = options.alerts.lastSeq();
  }

  get firingCount(): number {
    return this.firing.size;
  }

  /** Takes up the stored state, and resolves what belongs to a rule or target that has changed since. */
  restore(targets: string[], now: number): void {
    const { alerts, journal } = this.options;
    const place = ({ target, targetUrl, rule }: Alert | Hold, progress: Progress, alert: Alert | null) => {
      const watch = this.watches.get(target) ?? { target, url: targetUrl, state: null, slots: [] };
      const slot: Slot = { rule, verdict: 'unknown', progress, alert };
      this.watches.set(target, watch);
      watch.slots.push(slot);
      if (alert) this.firing.set(slot, watch);
    };
    for (const alert of alerts.firing()) place(alert, FIRING, alert);
    for (const hold of alerts.holds()) place(hold, hold.progress, null);
    journal.save('holds', () => alerts.replaceHolds([]));

    const known = new Set(targets);
    for (const target of this.watches.keys()) {
      if (!known.has(target)) this.forget(target, 'The target was removed.', now);
    }
    this.rebind(now);
  }

  evaluate(state: TargetState, now: number): void {
    const watch = this.watchOf(state, now);
    const observation = observe(state);
    watch.state = state;
    for (const slot of watch.slots) {
      slot.verdict = judge(slot.rule, observation);
      if (slot.alert && this.followNodes(slot.alert, state) && slot.verdict === 'clear')
        slot.verdict = 'unknown';
      slot.progress = step(slot.progress, slot.verdict, now, slot.rule);
      if (slot.progress?.phase === 'firing') {
        if (!slot.alert) this.fire(watch, slot, now);
      } else if (slot.alert) {
        const isGuarded = judge({ ...slot.rule, onlyIf: null }, observation) !== 'clear';
        const summary = describeRecovery(slot.rule, state, isGuarded);
        this.resolve(slot, { value: state.current[slot.rule.metric], summary }, now);
      }
    }
  }

  /** Sends what has become due without a poll: the end of a silence, a reminder, a new receiver. */
  attend(now: number): void {
    for (const [slot, watch] of this.firing) {
      if (slot.announce) continue;
      const alert = slot.alert!;
      if (this.options.announcer.attend(alert, now, () => currentWording(watch, slot))) this.save(alert);
    }
  }

  /** Follows a change of rules. An alert is resolved only if its rule now differs for its own target. */
  rebind(now: number): void {
    for (const watch of this.watches.values()) this.bind(watch, now);
  }

  /** Resolves a target's alerts, because it was changed or removed. */
  forget(target: string, summary: string, now: number): void {
    for (const slot of this.watches.get(target)?.slots ?? [])
      this.resolve(slot, { value: null, summary }, now);
    this.watches.delete(target);
  }

  /** A receiver that is added later under the same name has been told nothing. */
  forgetReceiver(name: string): void {
    for (const { alert } of this.firing.keys()) {
      alert!.notified = alert!.notified.filter((other) => other !== name);
      this.save(alert!);
    }
  }

  /** What a receiver was told is firing, and still is. */
  firingFor(receiver: string): [Alert, Wording][] {
    return [...this.firing]
      .filter(([{ alert }]) => alert!.notified.includes(receiver))
      .map(([slot, watch]) => [slot.alert!, currentWording(watch, slot) ?? slot.alert!]);
  }

  /** Holds are stored only here: after a crash they start over, which delays an alert but loses none. */
  stop(now: number): void {
    for (const slot of this.firing.keys()) slot.announce?.();
    const holds = [...this.watches.values()].flatMap(({ target, url, slots }) =>
      slots.flatMap(({ rule, progress }): Hold[] => {
        const paused = step(progress, 'unknown', now, rule);
        return paused?.phase === 'pending' ? [{ target, targetUrl: url, rule, progress: paused }] : [];
      }),
    );
    this.options.journal.save('holds', () => this.options.alerts.replaceHolds(holds));
  }

  /** Notes which nodes have the alert's fault, and returns whether one of them does not answer. */
  private followNodes(alert: Alert, state: TargetState): boolean {
    if (state.status !== 'up' && state.status !== 'degraded') return false;
    const nodes = faultyNodes(alert.rule, state, alert.nodes);
    if (!isDeepStrictEqual(nodes, alert.nodes)) this.save(Object.assign(alert, { nodes }));
    return state.nodes.some(({ address, status }) => status !== 'up' && nodes.includes(address));
  }

  private watchOf({ name, url }: TargetState, now: number): Watch {
    const known = this.watches.get(name);
    if (known?.url === url) return known;
    this.forget(name, 'The target was changed.', now);
    const watch: Watch = { target: name, url, state: null, slots: [] };
    this.watches.set(name, watch);
    this.bind(watch, now);
    return watch;
  }

  private bind(watch: Watch, now: number): void {
    const rules = this.options.rules();
    const stale = new Map(watch.slots.map((slot) => [slot.rule.name, slot]));
    watch.slots = rules.flatMap((source): Slot[] => {
      const rule = bindRule(source, watch.target);
      if (!rule) return [];
      const old = stale.get(rule.name);
      if (old && isDeepStrictEqual(old.rule, rule) && stale.delete(rule.name)) return [old];
      const verdict = watch.state ? judge(rule, observe(watch.state)) : 'unknown';
      return [{ rule, verdict, progress: null, alert: null }];
    });
    for (const [name, slot] of stale) {
      const source = rules.find((rule) => rule.name === name);
      const what = !source ? 'deleted' : bindRule(source, watch.target) ? 'changed' : 'turned off';
      const value = currentWording(watch, slot)?.value ?? null;
      this.resolve(slot, { value, summary: `The rule was ${what}.` }, now);
    }
  }

  private fire(watch: Watch, slot: Slot, now: number): void {
    const { announcer, gather, onChange } = this.options;
    const alert: Alert = {
      id: randomUUID(),
      seq: ++this.seq,
      rule: slot.rule,
      target: watch.target,
      targetUrl: watch.url,
      firedAt: now,
      ...currentWording(watch, slot)!,
      nodes: faultyNodes(slot.rule, watch.state!),
      evidence: [],
      notified: [],
      notifiedAt: null,
      isMuted: false,
      resolution: null,
    };
    slot.alert = alert;
    this.firing.set(slot, watch);
    onChange(alert);

    const { found, done } = gather(watch.target, now, watch.state?.status === 'down');
    let isAnnounced = false;
    const announce = () => {
      alert.evidence = rankEvidence(found, alert.rule.metric);
      if (!isAnnounced) {
        isAnnounced = true;
        clearTimeout(timer);
        slot.announce = undefined;
        announcer.attend(alert, now, () => alert);
      }
      this.save(alert);
    };
    const timer = setTimeout(announce, EVIDENCE_WAIT_MS);
    slot.announce = announce;
    void done.then(announce);
  }

  private resolve(slot: Slot, wording: Wording, now: number): void {
    const { alert } = slot;
    if (!alert) return;
    slot.announce?.();
    slot.alert = null;
    this.firing.delete(slot);
    alert.resolution = { at: now, ...wording };
    this.options.announcer.resolved(alert, wording);
    this.save(alert);
    this.options.onChange(alert);
  }

  private save(alert: Alert): void {
    this.options.journal.save(`alert ${alert.id}`, () => this.options.alerts.save(alert));
  }
}
