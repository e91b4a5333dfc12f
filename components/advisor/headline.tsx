'use client';

import Link from 'next/link';
import { buttonClass } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { targetPage } from '@/components/ui/paths';
import { SEVERITIES } from './labels';
import { useFindings } from './use-findings';

/** The target's worst finding. Nothing while it has none. */
export function Headline({ target }: { target: string }) {
  const findings = useFindings(target).data?.findings ?? [];
  const [worst] = findings;
  if (!worst) return null;
  return (
    <section aria-label="Worst finding">
      <Notice
        tone={SEVERITIES[worst.severity].tone}
        title={worst.summary}
        action={
          <Link
            href={targetPage(target, '/advisor')}
            prefetch={false}
            className={buttonClass({ size: 'sm' })}
          >
            {findings.length > 1 ? `See all ${findings.length} findings` : 'See the fix'}
          </Link>
        }
      />
    </section>
  );
}
