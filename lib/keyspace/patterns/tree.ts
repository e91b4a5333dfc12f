import type { Steps } from '@/lib/jobs/turns';
import { formatPattern, MAX_SEGMENTS, OTHER_PATTERN } from './match';
import { generalise, maskIds, splitSegments } from './segments';

/** Viewers see patterns, so a segment stays literal only when this many keys share it. */
export const MIN_SHARED = 10;

// These bound the tree, whatever the keys.
const MAX_NODES = 5000;
const MAX_LITERALS = 250;
const MAX_CANDIDATES = 4096;
const MAX_WAITING = 50_000;
const FEW_CANDIDATES = 16;
const CLOSING_STEPS = 4;

/** Among this many literals, those with under 1% of the keys are taken for names of users, hosts and the like. */
const CROWD = { first: 100, later: 12 };
const MINOR_SHARE = 0.01;

export interface Collector<Item> {
  add(item: Item): void;
  merge(other: this): void;
}

interface Entry<Item> {
  segments: string[];
  item: Item;
}

class Node<Item, C> {
  readonly children = new Map<string, Node<Item, C>>();
  /** Keys whose next segment is not yet shared by enough others. */
  readonly waiting = new Map<string, Entry<Item>[]>();
  /** Takes no new candidates. It never opens again, so a literal has every one of its keys and its count is exact. */
  isClosed = false;
  literals = 0;
  weight = 0;
  collector: C | null = null;

  constructor(readonly prefix: string) {}
}

/** Infers patterns from a stream of keys, in bounded memory, and collects the items of each. */
export class PatternTree<Item extends { weight: number }, C extends Collector<Item>> {
  /** Databases are read one after another, so each has its own root: the junk of one must not crowd out the next. */
  private readonly roots = new Map<number, Node<Item, C>>();
  private other: C | null = null;
  private nodes = 0;
  private waiting = 0;
  /** Closing a node can move thousands of keys, so each later key does a little of it. */
  private readonly closing: Steps[] = [];

  constructor(
    private readonly newCollector: () => C,
    /** Prefixes that an earlier, perhaps larger, sample found to be shared. */
    private readonly known: ReadonlySet<string> = new Set(),
  ) {}

  /** `key` is in latin1. Gives the collector that took the item, or null while the key waits. */
  add(db: number, key: string, item: Item): C | null {
    for (let i = 0; i < CLOSING_STEPS && this.closing.length > 0; i++) this.closeFurther();
    const segments = splitSegments(key, MAX_SEGMENTS);
    if (segments.length > MAX_SEGMENTS) return this.addOther(item);
    let root = this.roots.get(db);
    if (!root) this.roots.set(db, (root = new Node('')));
    root.weight += item.weight;
    return this.insert(root, 0, { segments, item });
  }

  /** Call once, after the last key. */
  *finish(): Steps<Map<string, C>> {
    const patterns = new Map<string, C>();
    for (const root of this.roots.values()) yield* this.settle(root, 0, patterns);
    // Keys can be named like it.
    const namesake = patterns.get(OTHER_PATTERN);
    if (namesake) this.other?.merge(namesake);
    if (this.other) patterns.set(OTHER_PATTERN, this.other);
    return patterns;
  }

  private *settle(node: Node<Item, C>, depth: number, patterns: Map<string, C>): Steps {
    this.close(node, depth);
    while (this.closing.length > 0) yield this.closeFurther();
    if (node.collector) {
      const pattern = formatPattern(node.prefix);
      if (patterns.has(pattern)) patterns.get(pattern)!.merge(node.collector);
      else patterns.set(pattern, node.collector);
      yield;
    }
    for (const child of node.children.values()) yield* this.settle(child, depth + 1, patterns);
  }

  private insert(node: Node<Item, C>, depth: number, entry: Entry<Item>): C | null {
    const raw = entry.segments[depth];
    if (raw === undefined) {
      (node.collector ??= this.newCollector()).add(entry.item);
      return node.collector;
    }
    const segment = maskIds(raw, depth);
    let child = node.children.get(segment);
    if (!child) {
      const general = generalise(segment, depth);
      if (general !== segment && this.hold(node, depth, segment, entry)) return null;
      child = this.childOf(node, general);
    }
    return this.descend(child, depth, entry);
  }

  private descend(child: Node<Item, C> | undefined, depth: number, entry: Entry<Item>): C | null {
    if (!child) return this.addOther(entry.item);
    child.weight += entry.item.weight;
    return this.insert(child, depth + 1, entry);
  }

  /** Lets the key wait for others with the same segment, if there is room. */
  private hold(node: Node<Item, C>, depth: number, segment: string, entry: Entry<Item>): boolean {
    let entries = node.waiting.get(segment);
    if (!entries) {
      const room = depth === 0 || this.waiting < MAX_WAITING ? MAX_CANDIDATES : FEW_CANDIDATES;
      if (!node.isClosed && node.waiting.size >= room) {
        // First segments matter most, so those that wait keep their chance.
        if (depth === 0) node.isClosed = true;
        else this.close(node, depth);
      }
      if (node.isClosed) return false;
      node.waiting.set(segment, (entries = []));
    }
    entries.push(entry);
    this.waiting++;
    const isShared =
      entries.length >= MIN_SHARED ||
      (entries.length * entry.item.weight >= MIN_SHARED && this.known.has(node.prefix + segment));
    if (isShared) {
      node.literals++;
      this.release(node, depth, segment, segment);
      if (node.literals > MAX_LITERALS) this.close(node, depth);
    }
    return true;
  }

  private release(node: Node<Item, C>, depth: number, segment: string, as: string): void {
    const entries = node.waiting.get(segment) ?? [];
    node.waiting.delete(segment);
    this.waiting -= entries.length;
    const child = this.childOf(node, as);
    for (const entry of entries) this.descend(child, depth, entry);
  }

  /** Decides for good: keys that still wait, and the minor literals of a crowd, join the wildcard. */
  private close(node: Node<Item, C>, depth: number): void {
    const isCrowd =
      depth === 0
        ? node.literals > CROWD.first
        : node.literals > CROWD.later && node.literals + node.waiting.size > 4 * CROWD.later;
    node.isClosed = true;
    if (node.waiting.size > 0 || isCrowd) this.closing.push(this.dissolve(node, depth, isCrowd));
  }

  private closeFurther(): void {
    if (this.closing[0]!.next().done) this.closing.shift();
  }

  private *dissolve(node: Node<Item, C>, depth: number, isCrowd: boolean): Steps {
    for (const segment of node.waiting.keys())
      yield this.release(node, depth, segment, generalise(segment, depth));
    for (const [segment, child] of isCrowd ? node.children : []) {
      const general = generalise(segment, depth);
      if (general === segment || child.weight >= MINOR_SHARE * node.weight) continue;
      node.children.delete(segment);
      node.literals--;
      yield this.adopt(node, depth, general, child);
    }
  }

  /** Puts `source` and all below it under `parent`, as or into its child `segment`. */
  private adopt(parent: Node<Item, C>, depth: number, segment: string, source: Node<Item, C>): void {
    const general = generalise(segment, depth);
    this.nodes--;
    if (!parent.children.has(segment) && segment !== general) {
      // Keys with this segment may have gone to the wildcard already.
      if (parent.isClosed) {
        this.release(parent, depth, segment, general);
        segment = general;
      } else parent.literals++;
    }
    const target = this.childOf(parent, segment)!;
    this.release(parent, depth, segment, segment);
    target.weight += source.weight;
    target.isClosed ||= source.isClosed;
    if (source.collector && target.collector) target.collector.merge(source.collector);
    else target.collector ??= source.collector;
    for (const [next, child] of source.children) this.adopt(target, depth + 1, next, child);
    for (const entry of [...source.waiting.values()].flat()) {
      this.waiting--;
      this.insert(target, depth + 1, entry);
    }
    // It may be closing still.
    source.waiting.clear();
    source.children.clear();
  }

  private childOf(node: Node<Item, C>, segment: string): Node<Item, C> | undefined {
    let child = node.children.get(segment);
    if (!child && this.nodes < MAX_NODES) {
      this.nodes++;
      node.children.set(segment, (child = new Node(node.prefix + segment)));
    }
    return child;
  }

  private addOther(item: Item): C {
    (this.other ??= this.newCollector()).add(item);
    return this.other;
  }
}
