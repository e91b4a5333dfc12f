'use client';

import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from 'recharts';
import { PLOT } from '@/components/charts/geometry';
import { AXIS, GRID } from '@/components/charts/style';
import { formatTick, valueTicks } from '@/components/charts/ticks';
import { useOnScreenWidth } from '@/components/charts/use-on-screen';
import { sumOf } from '@/lib/keyspace/report/words';
import { formatValue, type Unit } from '@/lib/support/format';
import { Dot } from './names';

const HEIGHT = 220;

interface StackedBarsProps {
  label: string;
  unit: Unit;
  /** When each bar begins. */
  labels: string[];
  stacks: { label: string; values: number[]; color: string }[];
}

function Readout({ index, unit, labels, stacks }: StackedBarsProps & { index: number }) {
  const present = stacks.filter(({ values }) => values[index]);
  return (
    <div className="max-w-72 rounded-lg border bg-surface px-2.5 py-1.5 text-xs shadow-md">
      <p className="text-muted">From {labels[index]}</p>
      {present.length === 0 && 'Nothing'}
      {present.map(({ label, values, color }) => (
        <p key={label} className="flex items-center gap-1.5">
          <Dot color={color} />
          <span className="flex-1 truncate">{label}</span>
          <span className="font-semibold whitespace-nowrap tabular-nums">
            {formatValue(values[index], unit)}
          </span>
        </p>
      ))}
    </div>
  );
}

export function StackedBars(props: StackedBarsProps) {
  const { label, unit, labels, stacks } = props;
  const [ref, width] = useOnScreenWidth();
  const totals = labels.map((_, i) => sumOf(stacks.map(({ values }) => values[i] ?? 0)));
  const ticks = valueTicks(Math.max(...totals), unit);
  const inWords = totals.flatMap((total, i) =>
    total > 0 ? `${labels[i]}: ${formatValue(total, unit)}` : [],
  );
  return (
    <figure>
      <div
        ref={ref}
        role="img"
        aria-label={`${label}. ${inWords.join('; ')}`}
        className="relative"
        style={{ height: HEIGHT }}
      >
        {width > 0 && (
          <div className="absolute inset-0 **:outline-none">
            <BarChart
              width={width}
              height={HEIGHT}
              data={labels.map((time, index) => ({ time, index }))}
              margin={{ top: PLOT.top, right: PLOT.right }}
              barCategoryGap="12%"
              accessibilityLayer={false}
            >
              <CartesianGrid {...GRID} syncWithTicks />
              <XAxis
                {...AXIS}
                dataKey="time"
                height={PLOT.bottom}
                interval={labels.length / (width < 420 ? 4 : 6) - 1}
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
                  payload[0] && <Readout {...props} index={payload[0].payload.index} />
                }
              />
              {stacks.map(({ label: name, values, color }) => (
                <Bar
                  key={name}
                  stackId="all"
                  dataKey={({ index }: { index: number }) => values[index]}
                  fill={color}
                  isAnimationActive={false}
                />
              ))}
            </BarChart>
          </div>
        )}
      </div>
      <figcaption className="mt-1 flex flex-wrap justify-center gap-x-4 text-xs text-muted">
        {stacks.map(({ label: name, color }) => (
          <span key={name} className="flex items-center gap-1.5 wrap-anywhere">
            <Dot color={color} />
            {name}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
