// npm run bench -- alerts [latency | backtest | rules | crash | alertmanager | metrics | fleet | logs | config] [SIZE]
// `alertmanager` needs prometheus-alertmanager on the PATH, and `metrics` needs promtool.
import { args } from './harness';
import { alertmanager, metrics } from './alerts/prometheus';
import { crash, latency } from './alerts/delivery';
import { config, fleet, logs } from './alerts/limits';
import { backtest, rules } from './alerts/evaluation';

const PARTS: Record<string, (size?: number) => Promise<void>> = {
  latency,
  backtest,
  rules,
  crash,
  alertmanager,
  metrics,
  fleet,
  logs,
  config,
};

process.env.CACHESCOPE_LOG_LEVEL ??= 'silent';
const [only, size] = args;
if (only && !PARTS[only]) throw new Error(`Choose one of ${Object.keys(PARTS).join(', ')}`);
for (const [name, run] of Object.entries(PARTS)) {
  if (!only || only === name) await run(size ? Number(size) : undefined);
}
