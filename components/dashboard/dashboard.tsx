'use client';

import { Download } from 'lucide-react';
import { useCallback } from 'react';
import { SharedCursor } from '@/components/charts/cursor';
import type { TimeSpan } from '@/components/charts/types';
import { buttonClass } from '@/components/ui/button';
import { Select } from '@/components/ui/field';
import { targetApi, withBasePath } from '@/components/ui/paths';
import { useTarget } from '@/components/ui/use-target';
import { unknownValues } from '@/lib/metrics/catalogue';
import { ChartSection } from './chart-section';
import { HeadlineFigures } from './headline-figures';
import { Nodes } from './nodes';
import { SECTIONS } from './panels';
import { spanOf, zoomIn } from './range';
import { RangePicker } from './range-picker';
import { TroubleLine } from './trouble-line';
import { useThresholdLines } from './use-threshold-lines';
import { useView } from './use-view';

export function Dashboard() {
  const target = useTarget();
  const { range, setRange, node, setNode } = useView();
  const onZoom = useCallback((span: TimeSpan) => setRange(zoomIn(span)), [setRange]);

  const now = target.at ?? Date.now();
  const hasSeveralNodes = target.nodes.length > 1;
  const current =
    node === null
      ? target.current
      : (target.nodes.find(({ address }) => address === node)?.current ?? unknownValues());
  const isOneServer = node !== null || target.nodes.filter(({ role }) => role === 'primary').length <= 1;
  const thresholds = useThresholdLines(target.name, isOneServer ? current.memory_limit : null);
  // A node that has left the target still has its history.
  const addresses = new Set([
    ...target.nodes.map(({ address }) => address),
    ...(node === null ? [] : [node]),
  ]);
  const csv = targetApi(target.name, '/series.csv', { node, ...spanOf(range, now) });

  return (
    <div className="space-y-3">
      <TroubleLine hasFiringAlert={false} />
      <HeadlineFigures current={current} hasSeveralNodes={hasSeveralNodes && node === null} />
      {(hasSeveralNodes || target.topology !== 'standalone') && (
        <Nodes nodes={target.nodes} selected={node} onSelect={setNode} />
      )}
      <div>
        <div className="top-0 z-20 -mx-1 flex flex-wrap items-center gap-2 bg-page px-1 pt-1 pb-3 sm:sticky sm:pt-2">
          <RangePicker range={range} now={now} onChange={setRange} />
          {(hasSeveralNodes || node !== null) && (
            <Select
              aria-label="Node"
              value={node ?? ''}
              onChange={(event) => setNode(event.target.value || null)}
            >
              <option value="">All nodes</option>
              {[...addresses].map((address) => (
                <option key={address}>{address}</option>
              ))}
            </Select>
          )}
          <span className="ml-auto text-xs text-muted">
            <span className="max-lg:hidden">Drag across a chart to zoom</span>
          </span>
          <a href={withBasePath(csv)} download className={buttonClass({ variant: 'ghost' })}>
            <Download aria-hidden size={16} />
            <span className="max-sm:sr-only">Export CSV</span>
          </a>
        </div>
        <SharedCursor>
          <div className="space-y-3">
            {SECTIONS.map((section, index) => (
              <ChartSection
                key={section.title}
                isLead={index === 0}
                {...{ section, range, node, thresholds, onZoom }}
              />
            ))}
          </div>
        </SharedCursor>
      </div>
    </div>
  );
}
