import { Activity } from '@/components/activity/activity';

export const metadata = { title: 'Activity' };

export default function Page() {
  return <Activity />;
}
