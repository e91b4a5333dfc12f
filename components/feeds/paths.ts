import { targetApi, targetPage } from '@/components/ui/paths';

export function feedPage(target: string, { id, db }: { id: string; db: number | null }): string {
  return targetPage(target, '/feeds/feed', { id, db });
}

export function familyApi(target: string, id: string, rest = ''): string {
  return targetApi(target, `/feeds/families/${id}${rest}`);
}

export function trimApi(target: string, id: string, rest = ''): string {
  return targetApi(target, `/trims/${id}${rest}`);
}
