import { highestOf } from './geometry';
import { chartColor } from './style';
import type { Points } from './types';

interface SparklineProps {
  values: Points;
  /** The scale runs from 0 to at least this. */
  axisMax?: number;
  color?: string;
  className?: string;
}

/** A trend beside a figure. Plain SVG, because a table holds hundreds of them. */
export function Sparkline({
  values,
  axisMax = 0,
  color = chartColor(0),
  className = 'h-6 w-20',
}: SparklineProps) {
  const top = Math.max(axisMax, highestOf(values)) || 1;
  let line = '';
  let area = '';
  values.forEach((value, x) => {
    if (value === null) return;
    const point = `${x} ${(100 - (100 * value) / top).toFixed(1)}`;
    const starts = values[x - 1] == null;
    // The empty step gives an isolated point a round cap to show.
    line += starts ? `M${point}h0` : `L${point}`;
    area += `${starts ? `M${x} 100` : ''}L${point}${values[x + 1] == null ? 'V100Z' : ''}`;
  });
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${Math.max(1, values.length - 1)} 100`}
      preserveAspectRatio="none"
      className={`shrink-0 overflow-visible ${className}`}
    >
      <path d={area} fill={color} opacity={0.1} />
      <path
        d={line}
        fill="none"
        stroke={color}
        strokeWidth={1.5}
        strokeLinecap="round"
        strokeLinejoin="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
