'use client';

import dynamic from 'next/dynamic';
import { useSession } from '@/components/ui/session';

const DemoDock = dynamic(() => import('./demo-dock').then((module) => module.DemoDock), { ssr: false });

/** The demo's switches, within reach on every page. Outside the demo it loads and shows nothing. */
export function DemoPanel() {
  return useSession().demo ? <DemoDock /> : null;
}
