import { FeedPage } from '@/components/feeds/feed-page';

export const metadata = { title: 'Feed' };

export default function Page() {
  return <FeedPage />;
}
