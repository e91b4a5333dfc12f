import { ReceiverList } from '@/components/alerts/receiver-list';

export const metadata = { title: 'Receivers' };

export default function Page() {
  return <ReceiverList />;
}
