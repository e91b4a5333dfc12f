import { CurrentAlerts } from '@/components/alerts/current-alerts';

export const metadata = { title: 'Alerts' };

export default function Page() {
  return <CurrentAlerts />;
}
