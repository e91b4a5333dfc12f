import { RuleEditor } from '@/components/alerts/rule-editor';

export const metadata = { title: 'Rule' };

export default function Page() {
  return <RuleEditor />;
}
