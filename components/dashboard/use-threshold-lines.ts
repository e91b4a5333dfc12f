import type { Thresholds } from './chart-panel';

const NONE: Thresholds = {};

export const useThresholdLines: (target: string, limit: number | null) => Thresholds = () => NONE;
