'use client';

import { Fragment, useCallback } from 'react';
import { Headline } from '@/components/advisor/headline';
import { TargetAlerts } from '@/components/alerts/target-alerts';
import { useThresholds } from '@/components/alerts/use-alerts';
import { SharedCursor } from '@/components/charts/cursor';
import type { TimeSpan } from '@/components/charts/types';
import { useTarget } from '@/components/ui/use-target';
import { unknownValues } from '@/lib/metrics/catalogue';
import { ChartSection } from './chart-section';
import { HeadlineFigures } from './headline-figures';
import { Nodes } from './nodes';
import { SECTIONS } from './panels';
import { DEFAULT_RANGE, zoomIn } from './range';
import { Toolbar } from './toolbar';
import { TREND_METRICS } from './trouble';
import { TroubleLine } from './trouble-line';
import { useSeries } from './use-series';

import { useView } from './use-view';

export function Dashboard() {
  const target = useTarget();
  const { name, nodes, topology } = target;
  const { range, setRange, node, setNode } = useView();
  const onZoom = useCallback((span: TimeSpan) => setRange(zoomIn(span)), [setRange]);
  const lastHour = useSeries({ target, range: DEFAULT_RANGE, metrics: TREND_METRICS }).data;

  const shown = node === null ? target : nodes.find(({ address }) => address === node);
  const current = shown?.current ?? unknownValues();
  const thresholds = useThresholds(name);

  return (
    <div className="space-y-3">
      <TroubleLine lastHour={lastHour} />
      <Headline target={name} />
      <TargetAlerts target={name} />
      {node !== null && (
        <p className="text-[13px] text-muted">
          The figures and charts below are those of <span className="font-medium text-ink">{node}</span>{' '}
          alone.
        </p>
      )}
      <HeadlineFigures current={current} hasSeveralNodes={nodes.length > 1 && node === null} />
      <div className="-mt-1">
        <Toolbar fitted={lastHour} />
        <SharedCursor>
          <div className="mt-1 space-y-3">
            {SECTIONS.map((section, index) => (
              <Fragment key={section.title}>
                <ChartSection isLead={index === 0} {...{ section, range, node, thresholds, onZoom }} />
                {index === 0 && (nodes.length > 1 || topology !== 'standalone') && (
                  <Nodes nodes={nodes} selected={node} onSelect={setNode} />
                )}
              </Fragment>
            ))}
          </div>
        </SharedCursor>
      </div>
    </div>
  );
}
