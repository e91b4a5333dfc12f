/** The nth colour of the chart palette. */
export function chartColor(index: number): string {
  return `var(--color-chart-${(index % 6) + 1})`;
}

/** Props that make a Recharts axis and grid look like ours. */
export const AXIS = {
  axisLine: false,
  tickLine: false,
  tick: { fill: 'var(--color-muted)', fontSize: 11 },
} as const;

export const GRID = { vertical: false, stroke: 'var(--color-line)' } as const;
