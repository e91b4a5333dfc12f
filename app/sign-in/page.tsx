import { redirect } from 'next/navigation';
import { nextPage } from '@/components/auth/next-page';
import { SignInForm } from '@/components/auth/sign-in-form';
import { StandalonePage } from '@/components/shell/standalone-page';
import { Notice } from '@/components/ui/notice';
import { pageVisit } from '@/lib/http/page';

export const metadata = { title: 'Sign in' };

export default async function SignInPage(props: { searchParams: Promise<{ next?: string | string[] }> }) {
  const next = nextPage((await props.searchParams).next);
  const { user, demo, setupNeeded } = await pageVisit();
  if (user) redirect(next);

  if (setupNeeded) {
    return (
      <StandalonePage title="There is no admin yet">
        <Notice>
          Open the link that Cachescope printed in its terminal or log. It sets the admin’s password.
        </Notice>
      </StandalonePage>
    );
  }
  return (
    <StandalonePage
      title="Sign in"
      description={demo && 'This is the demo. The link in its terminal signs you straight in.'}
      footer={
        <>
          Forgot your password? Ask an admin, or run
          <br />
          <code className="code">cachescope reset-password USER</code>
        </>
      }
    >
      <SignInForm next={next} />
    </StandalonePage>
  );
}
