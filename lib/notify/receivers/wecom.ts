import { judgeByCode, type Driver } from '@/lib/notify/driver';
import { plainText } from '@/lib/notify/text';

const [BUSY, THROTTLED] = [-1, 45009];
const MAX_BYTES = 2048;

export const wecom: Driver = {
  batch: { notices: 20, bodyBytes: MAX_BYTES },
  pace: { burst: 4, everyMs: 4000 },
  build: (message, { url }) => ({
    url,
    body: JSON.stringify({ msgtype: 'text', text: { content: plainText(message, MAX_BYTES) } }),
  }),
  judge: judgeByCode('errcode', [BUSY, THROTTLED]),
};
