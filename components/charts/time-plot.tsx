'use client';

import { memo } from 'react';
import { Area, AreaChart, CartesianGrid, XAxis, YAxis, type DotItemDotProps } from 'recharts';
import type { Unit } from '@/lib/support/format';
import { isIsolated, PLOT } from './geometry';
import { AXIS, GRID } from './style';
import { formatTick, timeTicks } from './ticks';
import type { ChartLine, Points, TimeSpan } from './types';

interface TimePlotProps extends TimeSpan {
  t: readonly number[];
  lines: readonly ChartLine[];
  unit: Unit;
  yTicks: number[];
  width: number;
  height: number;
}

const STILL = { isAnimationActive: false, activeDot: false } as const;
const MARGIN = { top: PLOT.top, right: PLOT.right, bottom: 0, left: 0 };
const TICK_SPACING_PX = 64;

/** Dots are slow, so only a line that has isolated points gets any. */
function dotsFor(values: Points, color: string | undefined) {
  if (!values.some((_, index) => isIsolated(values, index))) return false;
  return ({ cx, cy, index }: DotItemDotProps) =>
    isIsolated(values, index) ? <circle key={index} cx={cx} cy={cy} r={2} fill={color} /> : null;
}

/** The axes and lines of a time chart. */
export const TimePlot = memo(function TimePlot(props: TimePlotProps) {
  const { t, lines, unit, from, to, yTicks, width, height } = props;
  const rows = t.map((at, index) => ({ at, index }));
  type Row = (typeof rows)[number];
  const time = timeTicks(from, to, Math.floor((width - PLOT.left) / TICK_SPACING_PX));
  // A label at the very end would be cut off.
  const lastLabelAt = to - ((to - from) * 18) / (width - PLOT.left - PLOT.right);

  return (
    <AreaChart width={width} height={height} data={rows} margin={MARGIN} accessibilityLayer={false}>
      <CartesianGrid {...GRID} syncWithTicks />
      <XAxis
        {...AXIS}
        dataKey="at"
        type="number"
        domain={[from, to]}
        allowDataOverflow
        ticks={time.ticks.filter((at) => at <= lastLabelAt)}
        tickFormatter={time.format}
        interval={0}
        height={PLOT.bottom}
      />
      <YAxis
        {...AXIS}
        domain={[0, yTicks.at(-1) ?? 1]}
        ticks={yTicks}
        tickFormatter={(value: number) => formatTick(value, unit)}
        tickSize={4}
        interval={0}
        width={PLOT.left}
      />
      {lines.map(
        ({ label, min, max, color }) =>
          min &&
          max && (
            <Area
              {...STILL}
              key={`${label} band`}
              dataKey={({ index }: Row) => (max[index] == null ? null : [min[index], max[index]])}
              stroke="none"
              fill={color}
              fillOpacity={0.2}
            />
          ),
      )}
      {lines.map(({ label, values, color, look }) => (
        <Area
          {...STILL}
          key={label}
          dataKey={({ index }: Row) => values[index] ?? null}
          type={unit === 'flag' ? 'stepAfter' : 'linear'}
          stroke={color}
          strokeWidth={1.5}
          strokeLinejoin="round"
          strokeDasharray={look === 'dashed' ? '5 4' : undefined}
          fill={look === 'area' ? color : 'none'}
          fillOpacity={0.09}
          dot={dotsFor(values, color)}
        />
      ))}
    </AreaChart>
  );
});
