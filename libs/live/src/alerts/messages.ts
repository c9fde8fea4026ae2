// An alert as each kind of target wants it.
import { createHmac } from 'node:crypto';
import { unescape } from 'node:querystring';
import type { Alert } from '@forewarn/contracts';
import { cut, factLines, factsOf } from './alert-facts.ts';
import { forSlack } from './slack.ts';
import type { TargetSettings } from './target-settings.ts';

/** Alertmanager ends an alert at this time, unless it has been repeated by then. */
const FIRING_FOR_MS = 300_000;
const MAX_PAGERDUTY_SUMMARY_LENGTH = 1024;

function details(alert: Alert): Record<string, string> {
  const { evidence, story, scores } = factsOf(alert);
  return {
    ...(evidence.length > 0 && { evidence: evidence.join('\n') }),
    ...Object.fromEntries([...story, ...scores]),
  };
}

/** Labels are an alert's identity there, so all that changes is in annotations. */
function forAlertmanager(alert: Alert): object {
  const { evidence, story } = factsOf(alert);
  // `description` and `runbook_url` are the names that the usual templates show.
  const annotations = {
    summary: alert.summary,
    description: [...evidence, ...factLines(story)].join('\n') || undefined,
    suspect: alert.prediction?.ranking[0]?.service,
    ...details(alert),
    trace_id: alert.trace?.id,
    series_url: alert.seriesLink ?? undefined,
    runbook_url: alert.runbook ?? undefined,
    link: alert.link,
  };
  return [
    {
      labels: alert.labels,
      annotations,
      startsAt: alert.startedAt,
      endsAt: alert.resolvedAt ?? new Date(Date.now() + FIRING_FOR_MS).toISOString(),
      generatorURL: alert.link,
    },
  ];
}

/** Its Events API, version 2. Events with one `dedup_key` are about one alert. */
function forPagerDuty(alert: Alert, routingKey: string | undefined): object {
  const event = { routing_key: routingKey, dedup_key: alert.id };
  if (alert.status === 'resolved') return { ...event, event_action: 'resolve' };
  return {
    ...event,
    event_action: 'trigger',
    payload: {
      summary: cut(alert.summary, MAX_PAGERDUTY_SUMMARY_LENGTH),
      severity: alert.severity,
      source: alert.service ?? alert.monitor,
      group: alert.monitor,
      class: alert.labels.alertname,
      timestamp: alert.startedAt,
      custom_details: { ...details(alert), labels: alert.labels },
    },
    links: factsOf(alert).links.map(([text, href]) => ({ href, text })),
    client: 'Forewarn',
    client_url: alert.link,
  };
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
  const bearer = kind === 'pagerduty' ? undefined : token;
  const authorization = bearer ? `Bearer ${bearer}` : basic && `Basic ${basic.toString('base64')}`;
  [url.username, url.password] = ['', ''];
  if (kind === 'alertmanager')
    url.pathname = url.pathname.replace(/(\/api\/v2\/alerts)?\/?$/, '/api/v2/alerts');
  const forms = {
    alertmanager: forAlertmanager,
    slack: forSlack,
    pagerduty: forPagerDuty,
    webhook: () => alert,
  };
  const body = JSON.stringify(forms[kind](alert, token));
  const headers = {
    'Content-Type': 'application/json',
    ...(authorization && { Authorization: authorization }),
    ...(secret && signatureHeaders(secret, id, body)),
  };
  return { url, headers, body };
}
