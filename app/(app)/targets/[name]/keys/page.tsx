import { KeyBrowser } from '@/components/keys/key-browser';

export const metadata = { title: 'Keys' };

export default function KeysPage() {
  return <KeyBrowser />;
}
