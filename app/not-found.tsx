import Link from 'next/link';
import { StandalonePage } from '@/components/shell/standalone-page';
import { buttonClass } from '@/components/ui/button';

export default function NotFound() {
  return (
    <StandalonePage title="There is no such page" description="The address may be mistyped or cut short.">
      <Link href="/" prefetch={false} className={buttonClass({ variant: 'primary' })}>
        Go to the overview
      </Link>
    </StandalonePage>
  );
}
