import { Curve, Surface } from 'recharts';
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

const TICK_SPACING_PX = 68;
const HALF_LABEL_PX = 28;

/**
 * The axes and lines of a time chart, from Recharts' shapes. Its `AreaChart` would add 100 kB of script and a
 * store for each chart, only to work out the scales that the cursor and the annotations already use.
 */
export function TimePlot({ t, lines, unit, from, to, yTicks, width, height }: TimePlotProps) {
  const [right, bottom] = [width - PLOT.right, height - PLOT.bottom];
  const xOf = (at: number) =>
    PLOT.left + (right - PLOT.left) * Math.min(1, Math.max(0, (at - from) / (to - from)));
  const yOf = (value: number) => bottom - ((bottom - PLOT.top) * value) / (yTicks.at(-1) ?? 1);
  const pointsOf = (values: Points) =>
    t.map((at, index) => {
      const value = values[index];
      return { x: xOf(at), y: value == null ? null : yOf(value) };
    });
  const time = timeTicks(from, to, Math.floor((right - PLOT.left) / TICK_SPACING_PX));
  const shape = { type: unit === 'flag' ? 'stepAfter' : 'linear', layout: 'horizontal' } as const;

  return (
    <Surface width={width} height={height}>
      {yTicks.map((value) => (
        <g key={value} transform={`translate(0 ${Math.round(yOf(value)) + 0.5})`}>
          <line x1={PLOT.left} x2={right} stroke={GRID.stroke} />
          <text {...AXIS.tick} x={PLOT.left - 6} textAnchor="end" dominantBaseline="central">
            {formatTick(value, unit)}
          </text>
        </g>
      ))}
      {time.ticks
        .filter((at) => xOf(at) <= width - HALF_LABEL_PX)
        .map((at) => (
          <text {...AXIS.tick} key={at} x={xOf(at)} y={bottom + 18} textAnchor="middle">
            {time.format(at)}
          </text>
        ))}
      {lines.map(({ label, values, min, max, color, look }) => {
        const points = pointsOf(values);
        return (
          <g key={label} fill={color}>
            {look === 'area' && <Curve {...shape} points={points} baseLine={bottom} opacity={0.09} />}
            {min && max && <Curve {...shape} points={pointsOf(max)} baseLine={pointsOf(min)} opacity={0.2} />}
            <Curve
              {...shape}
              points={points}
              fill="none"
              stroke={color}
              strokeWidth={1.5}
              strokeLinejoin="round"
              strokeDasharray={look === 'dashed' ? '5 4' : undefined}
            />
            {points.map(
              ({ x, y }, index) => isIsolated(values, index) && <circle key={index} cx={x} cy={y!} r={2} />,
            )}
          </g>
        );
      })}
    </Surface>
  );
}
