import type { Range } from '@/lib/keyspace/types';

const Z_95 = 1.96;

/** A quantile of the gamma distribution with this mean and variance (Wilson and Hilferty). */
function gammaQuantile(mean: number, variance: number, z: number): number {
  if (mean <= 0) return 0;
  const spread = variance / (9 * mean * mean);
  return mean * Math.max(0, 1 - spread + z * Math.sqrt(spread)) ** 3;
}

/** A total estimated from weighted keys, with what its error needs. A key of weight 1 adds no error. */
export class Estimate {
  total = 0;
  private certain = 0;
  private sum = 0;
  private squares = 0;
  private largest = 0;

  add(value: number, weight: number): void {
    this.total += value * weight;
    if (weight <= 1) {
      this.certain += value * weight;
      return;
    }
    const spread = weight * (weight - 1);
    this.sum += spread * value;
    this.squares += spread * value * value;
    this.largest = Math.max(this.largest, (weight - 1) * value);
  }

  merge(other: Estimate): void {
    this.total += other.total;
    this.certain += other.certain;
    this.sum += other.sum;
    this.squares += other.squares;
    this.largest = Math.max(this.largest, other.largest);
  }

  /**
   * Sizes are skewed: a sample more often lacks a large key than has one too many. So this is Fay and Feuer's gamma
   * interval, whose upper end allows for one more key like the largest seen. `spread` is the sum of w(w - 1) over
   * the whole sample; knowing the number of keys takes that part out of the variance.
   */
  range(spread: number, ceiling: number): Range {
    const { total, certain, sum, squares, largest } = this;
    const variance = spread > 0 ? Math.max(0, squares - (sum * sum) / spread) : 0;
    const low = certain + gammaQuantile(total - certain, variance, -Z_95);
    const high = certain + gammaQuantile(total - certain + largest, variance + largest * largest, Z_95);
    return { low: Math.round(low), high: Math.round(Math.max(total, Math.min(high, ceiling))) };
  }
}
