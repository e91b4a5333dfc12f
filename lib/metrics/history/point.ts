import type { Unit } from '@/lib/support/format';
import { METRICS, type Metric, type MetricName, type Values } from '@/lib/metrics/catalogue';
import type { Cell } from './codec';

/** A row of history: the time that it covers, the part of it that had rates, whether a node was missing, and its cells. */
export type Point = [coveredMs: number, ratedMs: number, partial: 0 | 1, ...cells: Cell[]];
const FIRST_CELL = 3;

/** Where a metric is in a point, and its scale. Values are scaled to whole numbers. Both are stored, so the catalogue can change freely. */
export interface Slot {
  index: number;
  scale: number;
}
export type Slots = Record<MetricName, Slot>;

export const scaleFor = (unit: Unit) =>
  unit === 'bytes' || unit === 'bytes_per_sec' || unit === 'count' ? 1 : 1000;

/** Whole numbers pack into a few bytes. A small fraction stays as it is, so that a rare event never rounds to 0. */
const compact = (scaled: number) => (Math.abs(scaled) < 1000 ? scaled : Math.round(scaled));

function emptyPoint(coveredMs: number, ratedMs: number, partial: boolean, slots: Slots): Point {
  const point: Point = [coveredMs, ratedMs, partial ? 1 : 0];
  for (const { name } of METRICS) while (point.length <= FIRST_CELL + slots[name].index) point.push(null);
  return point;
}

export function toPoint(values: Values, coveredMs: number, partial: boolean, slots: Slots): Point {
  const point = emptyPoint(coveredMs, 0, partial, slots);
  for (const { name, rate } of METRICS) {
    const value = values[name];
    if (value === null) continue;
    const { index, scale } = slots[name];
    point[FIRST_CELL + index] = compact(value * scale);
    if (rate) point[1] = coveredMs;
  }
  return point;
}

const meanOf = (cell: Cell | undefined) => (Array.isArray(cell) ? cell[0] : (cell ?? null));

function mergeCells(points: Point[], metric: Metric, slots: Slots): Cell {
  const at = FIRST_CELL + slots[metric.name].index;
  const timeAt = metric.rate ? 1 : 0;
  const weightAt = metric.weightedBy ? FIRST_CELL + slots[metric.weightedBy as MetricName].index : -1;
  let total = 0;
  let weights = 0;
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < points.length; i++) {
    const point = points[i]!;
    const cell = point[at];
    if (cell == null) continue;
    const isRange = typeof cell !== 'number';
    const weight = weightAt < 0 ? point[timeAt] : point[timeAt] * (meanOf(point[weightAt]) ?? 0);
    const low = isRange ? cell[1] : cell;
    const high = isRange ? cell[2] : cell;
    total += (isRange ? cell[0] : cell) * weight;
    weights += weight;
    if (low < min) min = low;
    if (high > max) max = high;
  }
  if (min > max) return null;
  return min === max ? min : [compact(weights > 0 ? total / weights : (min + max) / 2), min, max];
}

/** Which places of a point it takes to read or merge these metrics. */
export function placesOf(metrics: Metric[], slots: Slots): boolean[] {
  const places = new Array<boolean>(FIRST_CELL).fill(true);
  for (const { name, weightedBy = name } of metrics) {
    for (const each of [name, weightedBy as MetricName]) places[FIRST_CELL + slots[each].index] = true;
  }
  return places;
}

/** One point for many: means weighted by time (the hit rate by lookups), and the peaks kept. */
export function mergePoints(points: Point[], slots: Slots, metrics = METRICS): Point {
  const sum = (index: 0 | 1 | 2) => points.reduce((total, point) => total + point[index], 0);
  const merged = emptyPoint(sum(0), sum(1), sum(2) > 0, slots);
  for (const metric of metrics)
    merged[FIRST_CELL + slots[metric.name].index] = mergeCells(points, metric, slots);
  return merged;
}

/** The mean (0), lowest (1) or highest (2) value of a metric in a point. */
export function readCell(point: Point | null, { index, scale }: Slot, which: 0 | 1 | 2): number | null {
  const cell = point?.[FIRST_CELL + index];
  if (cell == null) return null;
  const value = typeof cell === 'number' ? cell : cell[which];
  // Fractions are stored in single precision, whose last digits are noise.
  return Number.isInteger(value) ? value / scale : Number((value / scale).toPrecision(5));
}
