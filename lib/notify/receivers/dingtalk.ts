import { createHmac } from 'node:crypto';
import { judgeByCode, withQuery, type Driver } from '@/lib/notify/driver';
import { plainText } from '@/lib/notify/text';

const [BUSY, THROTTLED] = [-1, 410100];

function signed(url: string, secret: string, now: number): string {
  const sign = createHmac('sha256', secret).update(`${now}\n${secret}`).digest('base64');
  return withQuery(url, { timestamp: String(now), sign });
}

export const dingtalk: Driver = {
  batch: { notices: 40, bodyBytes: 18_000 },
  // A bot that passes 20 messages a minute is blocked for ten minutes.
  pace: { burst: 4, everyMs: 4000 },
  build: (message, { url, secret }, now) => ({
    url: secret ? signed(url, secret, now) : url,
    body: JSON.stringify({ msgtype: 'text', text: { content: plainText(message, 18_000) } }),
  }),
  judge: judgeByCode('errcode', [BUSY, THROTTLED]),
};
