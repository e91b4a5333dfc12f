'use client';

import { Bar, BarChart as Chart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { formatValue, type Unit } from '@/lib/support/format';
import { highestOf, PLOT } from './geometry';
import { AXIS, chartColor, GRID } from './style';
import { formatTick, valueTicks } from './ticks';
import { useOnScreenWidth } from './use-on-screen';

interface BarChartProps {
  label: string;
  unit: Unit;
  /** `detail` is a further line in the bar's tooltip. */
  bars: readonly { label: string; value: number | null; detail?: string }[];
  color?: string;
  height?: number;
}

/** A histogram, or any few values side by side. */
export function BarChart({ label, unit, bars, color = chartColor(0), height = 190 }: BarChartProps) {
  const [ref, width] = useOnScreenWidth();
  const ticks = valueTicks(highestOf(bars.map((bar) => bar.value)), unit);
  const inWords = bars.map((bar) => `${bar.label}: ${formatValue(bar.value, unit)}`).join('; ');
  return (
    <div ref={ref} role="img" aria-label={`${label}. ${inWords}`} className="relative" style={{ height }}>
      {width > 0 && (
        <div className="absolute inset-0 **:outline-none">
          <Chart
            width={width}
            height={height}
            data={[...bars]}
            margin={{ top: PLOT.top, right: PLOT.right }}
            accessibilityLayer={false}
          >
            <CartesianGrid {...GRID} syncWithTicks />
            <XAxis {...AXIS} dataKey="label" height={PLOT.bottom} />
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
              content={({ payload }) => {
                const bar: BarChartProps['bars'][number] | undefined = payload[0]?.payload;
                if (!bar) return null;
                return (
                  <div className="rounded-lg border bg-surface px-2.5 py-1.5 text-xs shadow-md">
                    <p className="text-muted">{bar.label}</p>
                    <p className="font-semibold">{formatValue(bar.value, unit)}</p>
                    {bar.detail}
                  </div>
                );
              }}
            />
            <Bar
              dataKey="value"
              fill={color}
              radius={[3, 3, 0, 0]}
              maxBarSize={56}
              isAnimationActive={false}
            />
          </Chart>
        </div>
      )}
    </div>
  );
}
