/** Stands for "later than this, or never". A rule needs a number to recover on. */
export const NOT_GROWING_SECONDS = 30 * 86_400;

/** The shortest follows a sudden leak; the longest sees a slow one through the noise. */
const HORIZONS_SECONDS = [60, 900, 4 * 3600];
const MIN_POLLS = 6;
/** The share of memory's movement that a straight line must explain. A single step reaches 0.75. */
const MIN_FIT = 0.8;
const FULL_SHARE = 0.99;

/** A regression of bytes on time, with older polls fading. */
interface Line {
  weight: number;
  meanAge: number;
  meanBytes: number;
  timeSpread: number;
  bytesSpread: number;
  covariance: number;
}

export interface Trend {
  polls: number;
  lines: Line[];
}

function extend(line: Line, bytes: number, seconds: number, horizon: number): Line {
  const kept = Math.exp(-seconds / horizon);
  const weight = kept * line.weight + 1;
  const share = 1 - 1 / weight;
  const [age, rise] = [line.meanAge + seconds, bytes - line.meanBytes];
  return {
    weight,
    meanAge: share * age,
    meanBytes: bytes - share * rise,
    timeSpread: kept * line.timeSpread + share * age * age,
    bytesSpread: kept * line.bytesSpread + share * rise * rise,
    covariance: kept * line.covariance + share * age * rise,
  };
}

/** Adds a poll, taken `seconds` after the one before. */
export function extendTrend(trend: Trend | null, bytes: number, seconds: number): Trend {
  const empty = { weight: 0, meanAge: 0, meanBytes: 0, timeSpread: 0, bytesSpread: 0, covariance: 0 };
  return {
    polls: (trend?.polls ?? 0) + 1,
    lines: HORIZONS_SECONDS.map((horizon, i) => extend(trend?.lines[i] ?? empty, bytes, seconds, horizon)),
  };
}

/** At the latest steady rate of growth. Null until there are enough polls to tell. */
export function secondsUntilFull(trend: Trend, bytes: number, limit: number): number | null {
  if (bytes >= FULL_SHARE * limit) return 0;
  if (trend.polls < MIN_POLLS) return null;
  const line = trend.lines.find(
    ({ covariance, timeSpread, bytesSpread, weight }) =>
      weight >= MIN_POLLS - 2 && covariance ** 2 > MIN_FIT * timeSpread * bytesSpread,
  );
  if (!line || line.covariance <= 0) return NOT_GROWING_SECONDS;
  return Math.min(NOT_GROWING_SECONDS, ((limit - bytes) * line.timeSpread) / line.covariance);
}
