import { CircleCheck, Info, OctagonAlert, TriangleAlert, type LucideIcon } from 'lucide-react';

export type Tone = 'neutral' | 'info' | 'ok' | 'warn' | 'bad';

/** Each tone has a shape as well as a colour, so that colour is never the only cue. */
export const TONES: Record<Tone, { icon: LucideIcon; text: string; soft: string; solid: string }> = {
  neutral: { icon: Info, text: 'text-muted', soft: 'bg-subtle', solid: 'bg-muted' },
  info: { icon: Info, text: 'text-accent', soft: 'bg-accent-soft', solid: 'bg-accent' },
  ok: { icon: CircleCheck, text: 'text-ok', soft: 'bg-ok-soft', solid: 'bg-ok' },
  warn: { icon: TriangleAlert, text: 'text-warn', soft: 'bg-warn-soft', solid: 'bg-warn' },
  bad: { icon: OctagonAlert, text: 'text-bad', soft: 'bg-bad-soft', solid: 'bg-bad' },
};
