'use client';

import type { ReactNode } from 'react';
import { Bar, BarChart as Chart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { sumOf } from '@/lib/keyspace/report/words';
import { formatValue, type Unit } from '@/lib/support/format';
import { highestOf, PLOT } from './geometry';
import { AXIS, GRID } from './style';
import { formatTick, valueTicks } from './ticks';
import { useOnScreenWidth } from './use-on-screen';

export interface Stack {
  label: string;
  /** One for each bar. */
  values: number[];
  color: string;
}

interface BarChartProps {
  label: string;
  unit: Unit;
  /** One under each bar. */
  labels: string[];
  /** The layers of the bars, from the bottom. */
  stacks: Stack[];
  /** What the pointer shows for a bar. */
  readout(index: number): ReactNode;
  height?: number;
}

/** More bars than this are labelled only at even steps. */
const MOST_LABELS = 12;

/** A histogram, or any values side by side. */
export function BarChart({ label, unit, labels, stacks, readout, height = 190 }: BarChartProps) {
  const [ref, width] = useOnScreenWidth();
  const totals = labels.map((_, index) => sumOf(stacks.map(({ values }) => values[index] ?? 0)));
  const ticks = valueTicks(highestOf(totals), unit);
  const inWords = totals.flatMap((total, index) =>
    total > 0 ? `${labels[index]}: ${formatValue(total, unit)}` : [],
  );
  const skipped = Math.ceil(labels.length / (width < 420 ? 4 : 6)) - 1;
  return (
    <div
      ref={ref}
      role="img"
      aria-label={`${label}. ${inWords.join('; ')}`}
      className="relative"
      style={{ height }}
    >
      {width > 0 && (
        <div className="absolute inset-0 **:outline-none">
          <Chart
            width={width}
            height={height}
            data={labels.map((name, index) => ({ name, index }))}
            margin={{ top: PLOT.top, right: PLOT.right }}
            barCategoryGap="12%"
            accessibilityLayer={false}
          >
            <CartesianGrid {...GRID} syncWithTicks />
            <XAxis
              {...AXIS}
              dataKey="name"
              height={PLOT.bottom}
              interval={labels.length > MOST_LABELS ? skipped : 'preserveEnd'}
            />
            <YAxis
              {...AXIS}
              domain={[0, ticks.at(-1) ?? 1]}
              ticks={ticks}
              tickFormatter={(value: number) => formatTick(value, unit)}
              tickSize={4}
              width={PLOT.left}
            />
            <Tooltip
              isAnimationActive={false}
              cursor={{ fill: 'var(--color-subtle)' }}
              content={({ payload }) =>
                payload[0] && (
                  <div className="max-w-72 rounded-lg border bg-surface px-2.5 py-1.5 text-xs shadow-md">
                    {readout(payload[0].payload.index)}
                  </div>
                )
              }
            />
            {stacks.map(({ label: name, values, color }) => (
              <Bar
                key={name}
                stackId="all"
                dataKey={({ index }: { index: number }) => values[index]}
                fill={color}
                maxBarSize={56}
                isAnimationActive={false}
              />
            ))}
          </Chart>
        </div>
      )}
    </div>
  );
}
