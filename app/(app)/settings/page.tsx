import { Settings } from '@/components/settings/settings';

export const metadata = { title: 'Settings' };

export default function SettingsPage() {
  return <Settings />;
}
