import { RemedyList } from '@/components/advisor/remedy-list';

export const metadata = { title: 'Remedies' };

export default function Page() {
  return <RemedyList />;
}
