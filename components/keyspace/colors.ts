import { useState } from 'react';
import { chartColor } from '@/components/charts/style';

/** The last colour of the palette is grey, and stands for the rest. */
const COLORS = [0, 1, 2, 3, 4].map(chartColor);
export const REST_COLOR = chartColor(5);
export const OTHER = '(other)';

export type Colors = ReadonlyMap<string, string>;

/** For one chart: each pattern keeps the colour that it has, and the others take those that are free. */
export function colorsFor(patterns: string[], kept: Colors): Colors {
  const free = COLORS.filter((color) => !patterns.some((pattern) => kept.get(pattern) === color));
  return new Map(
    patterns.map((pattern) => [
      pattern,
      pattern === OTHER ? REST_COLOR : (kept.get(pattern) ?? free.shift() ?? REST_COLOR),
    ]),
  );
}

/** Colours for the largest patterns. They stay when a refresh changes the order. */
export function usePatternColors(ranked: string[]): Colors {
  const [colors, setColors] = useState<Colors>(new Map());
  const largest = ranked.filter((pattern) => pattern !== OTHER).slice(0, COLORS.length);
  if (largest.every((pattern) => colors.has(pattern))) return colors;
  const next = colorsFor(largest, colors);
  setColors(next);
  return next;
}
