import clsx from 'clsx';
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';

const VARIANTS = {
  primary: 'bg-accent text-on-solid shadow-xs hover:bg-accent/90',
  secondary: 'border border-line-strong/70 bg-surface shadow-xs hover:bg-subtle',
  ghost: 'text-muted hover:bg-subtle hover:text-ink',
  danger: 'bg-bad text-on-solid shadow-xs hover:bg-bad/90',
};
const SIZES = { sm: 'h-7 gap-1.5 px-2.5 text-xs', md: 'h-9 gap-2 px-3.5 text-sm', icon: 'size-8' };

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
}

/** Makes a link look like a button. */
export function buttonClass({ variant = 'secondary', size = 'md' }: Look = {}): string {
  return clsx(
    'inline-flex shrink-0 items-center justify-center rounded-lg font-medium whitespace-nowrap',
    'data-disabled:pointer-events-none data-disabled:opacity-50',
    VARIANTS[variant],
    SIZES[size],
  );
}

interface ButtonProps extends ComponentProps<'button'>, Look {
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks. */
  pending?: boolean;
}

/** Never disabled for the browser, which would drop the focus of one that has just been pressed, such as the last Next. */
export function Button(props: ButtonProps) {
  const { variant, size, icon, pending, disabled, className, children, onClick, ...rest } = props;
  const isIdle = pending || disabled;
  const Icon = pending ? LoaderCircle : icon;
  return (
    <button
      type="button"
      className={clsx(buttonClass({ variant, size }), className)}
      aria-disabled={isIdle || undefined}
      data-disabled={disabled || undefined}
      tabIndex={disabled ? -1 : undefined}
      onClick={isIdle ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && (
        <Icon aria-hidden size={size === 'sm' ? 14 : 16} className={clsx(pending && 'animate-spin')} />
      )}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" size="icon" aria-label={label} title={label} {...rest} />;
}
