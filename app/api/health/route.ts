import { route } from '@/lib/http/route';

export const GET = route({ role: 'open', summary: '200 once collection runs' }, () => ({ status: 'ok' }));
