import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { TargetFrame } from '@/components/target/target-frame';

export async function generateMetadata({ params }: { params: Promise<{ name: string }> }): Promise<Metadata> {
  const { name } = await params;
  return { title: { default: name, template: `%s · ${name} · Cachescope` } };
}

export default function TargetLayout({ children }: { children: ReactNode }) {
  return <TargetFrame>{children}</TargetFrame>;
}
