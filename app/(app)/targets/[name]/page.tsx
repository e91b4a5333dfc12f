import { Dashboard } from '@/components/dashboard/dashboard';

export default function ChartsPage() {
  return <Dashboard />;
}
