import { Connection } from '@/components/connection/connection';

export const metadata = { title: 'Connection' };

export default function ConnectionPage() {
  return <Connection />;
}
