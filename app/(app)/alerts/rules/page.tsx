import { RuleList } from '@/components/alerts/rule-list';

export const metadata = { title: 'Rules' };

export default function Page() {
  return <RuleList />;
}
