import { Segmented } from '@/components/ui/tabs';

export type Measure = 'bytes' | 'keys';

export const unitOf = (measure: Measure) => (measure === 'bytes' ? 'bytes' : 'count');

const OPTIONS = [
  { value: 'bytes', label: 'Memory' },
  { value: 'keys', label: 'Keys' },
] as const;

export function MeasureSwitch(props: { label: string; value: Measure; onChange(value: Measure): void }) {
  return <Segmented {...props} options={OPTIONS} />;
}
