import { SilenceList } from '@/components/alerts/silence-list';

export const metadata = { title: 'Silences' };

export default function Page() {
  return <SilenceList />;
}
