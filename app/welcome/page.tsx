import { WelcomeForm } from '@/components/auth/welcome-form';
import { StandalonePage } from '@/components/shell/standalone-page';

export const metadata = { title: 'Welcome' };

export default async function WelcomePage(props: { searchParams: Promise<{ token?: string | string[] }> }) {
  const { token = '' } = await props.searchParams;
  return (
    <StandalonePage
      title="Welcome to Cachescope"
      description="This link works once, and sets the admin’s password."
    >
      <WelcomeForm token={String(token)} />
    </StandalonePage>
  );
}
