import { Keyspace } from '@/components/keyspace/keyspace';

export const metadata = { title: 'Keyspace' };

export default function KeyspacePage() {
  return <Keyspace />;
}
