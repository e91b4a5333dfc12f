import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { TargetFrame } from '@/components/target/target-frame';
import { readTarget, type TargetProps } from './read-target';

export async function generateMetadata({ params }: TargetProps): Promise<Metadata> {
  const { name } = await params;
  return { title: { default: name, template: `%s · ${name} · Cachescope` } };
}

export default async function TargetLayout(props: TargetProps & { children: ReactNode }) {
  return <TargetFrame initial={await readTarget(props)}>{props.children}</TargetFrame>;
}
