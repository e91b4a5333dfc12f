import { Counter, Gauge, Registry } from 'prom-client';
import { nextTurn } from '@/lib/jobs/turns';

export const CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** A fleet has a hundred thousand series, which in one go would hold up the polls. */
const SERIES_PER_TURN = 500;
const HEADING = /^# HELP .*\n# TYPE .*\n/;

export type Labels = Record<string, string>;

export interface Family {
  type: 'gauge' | 'counter';
  name: string;
  help: string;
  labelNames: string[];
  series: [Labels, number][];
}

/** Prometheus's text format. */
export async function toText(families: Family[]): Promise<string> {
  const parts: string[] = [];
  for (const { type, series, ...config } of families) {
    for (let first = 0; first === 0 || first < series.length; first += SERIES_PER_TURN) {
      await nextTurn();
      const registry = new Registry();
      const metric = new (type === 'gauge' ? Gauge : Counter)({ ...config, registers: [registry] });
      for (const [labels, value] of series.slice(first, first + SERIES_PER_TURN)) metric.inc(labels, value);
      const text = await registry.metrics();
      parts.push(first === 0 ? text : text.replace(HEADING, ''));
    }
  }
  return parts.join('');
}
