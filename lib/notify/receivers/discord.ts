import { deliveredIf, isSuccess, withQuery, type Driver } from '@/lib/notify/driver';
import { detailOf, fit, headlineOf, titleOf } from '@/lib/notify/text';

const COLOURS = { critical: 0xdc2626, warning: 0xd97706, info: 0x2563eb, resolved: 0x16a34a };

const escape = (text: string) => text.replace(/[\\*_~`|<>#@[\]]/g, '\\$&');

export const discord: Driver = {
  // All embeds together hold 6,000 characters, which a body of as many bytes cannot pass.
  batch: { notices: 10, bodyBytes: 6000 },
  pace: { burst: 4, everyMs: 2400 },
  build(message, { url }) {
    const body = {
      content: fit(headlineOf(message), 2000, { escape }),
      allowed_mentions: { parse: [] },
      embeds: message.notices.map((notice) => ({
        title: fit(titleOf(message.kind, notice), 256, { escape }),
        description: fit(detailOf(notice), 4096, { escape }),
        url: notice.url,
        color: COLOURS[message.kind === 'resolved' ? 'resolved' : notice.severity],
      })),
    };
    // Without `wait`, Discord answers before it knows whether the message was saved.
    return { url: withQuery(url, { wait: 'true' }), body: JSON.stringify(body) };
  },
  judge: (reply) => deliveredIf(isSuccess(reply)),
  retryAfterMs: ({ json }) => (typeof json.retry_after === 'number' ? json.retry_after * 1000 : undefined),
};
