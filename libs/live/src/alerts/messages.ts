// An alert as each kind of target wants it.
import { createHmac } from 'node:crypto';
import { unescape } from 'node:querystring';
import { describeEvidence, describeSuspects, type Alert } from '@forewarn/contracts';
import type { TargetSettings } from './target-settings.ts';

/** Alertmanager ends an alert at this time, unless it has been repeated by then. */
const FIRING_FOR_MS = 300_000;

function details({ prediction }: Alert): Record<string, string> {
  if (!prediction) return {};
  const { ranking, risk, evidence, time } = prediction;
  return {
    suspects: describeSuspects(ranking),
    ...(risk !== null && { risk: risk.toFixed(2) }),
    ...(evidence && { evidence: describeEvidence(evidence).join('\n') }),
    time,
  };
}

/** Labels are an alert's identity there, so all that changes is in annotations. */
const forAlertmanager = (alert: Alert): object => [
  {
    labels: alert.labels,
    annotations: {
      summary: alert.summary,
      suspect: alert.prediction?.ranking[0]?.service,
      ...details(alert),
      link: alert.link,
    },
    startsAt: alert.startedAt,
    endsAt: alert.resolvedAt ?? new Date(Date.now() + FIRING_FOR_MS).toISOString(),
    generatorURL: alert.link,
  },
];

/** A service named `<!channel>` must not call everyone. */
const slackText = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function forSlack(alert: Alert): object {
  const isFiring = alert.status === 'firing';
  const lines = [
    `*${isFiring ? alert.severity.toUpperCase() : 'RESOLVED'}* ${alert.summary}`,
    ...Object.entries(isFiring ? details(alert) : {}).map(([name, text]) => `${name}: ${text}`),
  ];
  return { text: `${slackText(lines.join('\n'))}\n<${alert.link}|Open in Forewarn>` };
}

/** As Standard Webhooks lays out, whose libraries take the key as `whsec_` and its base64. */
function signatureHeaders(secret: string, id: string, body: string): Record<string, string> {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice(6), 'base64') : secret;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
}

/** `id` is the same for each attempt, so that a receiver can tell a repeat. */
export function requestFor(
  { kind, token, secret, ...target }: TargetSettings,
  id: string,
  alert: Alert,
): { url: URL; headers: Record<string, string>; body: string } {
  const url = new URL(target.url);
  const basic = url.username && Buffer.from(unescape(`${url.username}:${url.password}`));
  const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic.toString('base64')}`;
  [url.username, url.password] = ['', ''];
  if (kind === 'alertmanager')
    url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/?$/, '/api/v2/alerts');
  const forms = { alertmanager: forAlertmanager, slack: forSlack, webhook: () => alert };
  const body = JSON.stringify(forms[kind](alert));
  const headers = {
    'Content-Type': 'application/json',
    ...(authorization && { Authorization: authorization }),
    ...(secret && signatureHeaders(secret, id, body)),
  };
  return { url, headers, body };
}
