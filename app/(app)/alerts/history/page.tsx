import { AlertHistory } from '@/components/alerts/alert-history';

export const metadata = { title: 'Alert history' };

export default function Page() {
  return <AlertHistory />;
}
