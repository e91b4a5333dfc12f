import type { ReceiverType } from '@/lib/config/receiver-schema';

interface ReceiverKind {
  label: string;
  /** Where to get the URL. */
  urlHint: string;
  isUrlOptional?: true;
  secret?: { label: string; hint: string; isRequired?: true };
}

const SIGNING = {
  label: 'Signing secret',
  hint: "Needed if the bot's security settings ask for signatures.",
};

export const RECEIVER_KINDS: Record<ReceiverType, ReceiverKind> = {
  webhook: {
    label: 'Webhook',
    urlHint: 'It gets a JSON POST when an alert fires or resolves.',
    secret: {
      label: 'Signing secret',
      hint: 'Optional. Requests are then signed by the Standard Webhooks scheme.',
    },
  },
  slack: { label: 'Slack', urlHint: 'The incoming webhook of a Slack app.' },
  discord: { label: 'Discord', urlHint: "From the channel's settings, under Integrations." },
  teams: {
    label: 'Microsoft Teams',
    urlHint: 'From a workflow that posts to a channel when it gets a webhook request.',
  },
  pagerduty: {
    label: 'PagerDuty',
    urlHint: 'Leave it empty, unless your account is in the EU region.',
    isUrlOptional: true,
    secret: {
      label: 'Integration key',
      hint: "From the service's Events API v2 integration.",
      isRequired: true,
    },
  },
  dingtalk: { label: 'DingTalk', urlHint: "A custom robot's webhook.", secret: SIGNING },
  feishu: { label: 'Feishu or Lark', urlHint: "A custom bot's webhook.", secret: SIGNING },
  wecom: { label: 'WeCom', urlHint: "A group robot's webhook." },
  alertmanager: {
    label: 'Alertmanager',
    urlHint: 'Such as http://alertmanager:9093.',
    secret: {
      label: 'Bearer token',
      hint: 'Optional. For basic authentication, put the user and password in the URL.',
    },
  },
};
