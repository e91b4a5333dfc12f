import { DeliveryList } from '@/components/alerts/delivery-list';

export const metadata = { title: 'Deliveries' };

export default function Page() {
  return <DeliveryList />;
}
