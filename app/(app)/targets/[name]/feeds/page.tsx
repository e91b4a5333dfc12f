import { FeedsPage } from '@/components/feeds/feeds-page';

export const metadata = { title: 'Feeds' };

export default function Page() {
  return <FeedsPage />;
}
