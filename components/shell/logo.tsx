import { withBasePath } from '@/components/ui/paths';

export function Logo() {
  return (
    <span className="flex items-center gap-2 text-base font-semibold tracking-tight">
      <img src={withBasePath('/icon.svg')} alt="" width={26} height={26} />
      Cachescope
    </span>
  );
}
