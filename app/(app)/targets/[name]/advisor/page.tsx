import { Advisor } from '@/components/advisor/advisor';

export const metadata = { title: 'Advisor' };

export default function Page() {
  return <Advisor />;
}
