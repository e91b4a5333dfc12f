import { Dashboard } from '@/components/dashboard/dashboard';
import { metricsOf, SECTIONS } from '@/components/dashboard/panels';
import { DEFAULT_RANGE, fitToData, spanOf } from '@/components/dashboard/range';
import { currentRuntime } from '@/lib/runtime/current';
import { readTarget, type TargetProps } from './read-target';

/** The first charts come drawn in the HTML, so they show before any script has run. */
export default async function ChartsPage(props: TargetProps & { searchParams: Promise<object> }) {
  const target = await readTarget(props);
  const query = await props.searchParams;
  if (!target?.at || ['range', 'from', 'node'].some((name) => name in query)) return <Dashboard />;

  const { history, markers } = currentRuntime();
  const { from, to } = spanOf(DEFAULT_RANGE, target.at);
  const series = history.query({ target: target.name, metrics: metricsOf(SECTIONS[0]!), from, to });
  return <Dashboard firstCharts={fitToData({ ...series, markers: markers.list(target.name, from, to) })} />;
}
