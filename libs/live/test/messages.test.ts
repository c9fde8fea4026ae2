// What each kind of target is sent of one alert.
import { alertTargetRequestSchema, monitorChangeSchema, valueInWords } from '@forewarn/contracts';
import { ExampleTraces } from '@forewarn/telemetry';
import { expect, test } from 'vitest';
import { explain } from '../src/alerts/explanation.ts';
import { requestFor } from '../src/alerts/messages.ts';

const at = (clock) => `2026-03-01T${clock}Z`;
const NOW = Date.parse(at('03:10:00')) / 1000;
const [SLOW, FAILED] = ['a', 'f'].map((digit) => digit.repeat(32));

function alertOn(service, kind = 'latency-90'): any {
  const prediction: any = {
    time: at('03:10:00'),
    state: 'critical',
    risk: 0.9,
    ranking: [{ service, score: 0.95 }],
    forecast: { service, kind: 'mem', limit: 2 ** 29, time: at('03:50:00') },
    evidence: {
      signals: [{ service, kind, current: 2.4, usual: 0.096 }],
      path: [service, 'edge'],
      since: at('03:05:00'),
      release: { service, time: at('03:02:00') },
      spread: [
        { service, time: at('03:05:00') },
        { service: 'edge', time: at('03:07:00') },
      ],
    },
  };
  const examples = new ExampleTraces();
  for (const [traceId, ago, durationSeconds, failed, own = service] of [
    [SLOW, 30, 3, false],
    [FAILED, 30, 0.02, true],
    ['b'.repeat(32), 31, 1, false],
    ['c'.repeat(32), 600, 9, false],
    ['d'.repeat(32), 30, 9, false, 'other'],
    ['<!here>', 30, 9, false],
  ] as any)
    examples.add({ service: own, traceId, endSeconds: NOW - ago, durationSeconds, failed });
  const sources = {
    runbooks: { '*': 'https://wiki.test/{service}', db: 'https://wiki.test/database' },
    slo: { services: [service], latency: 1, errorRatio: null },
    telemetry: {
      exampleTrace: (name, seconds, wantsFailed) =>
        examples.find((each) => each === name, seconds, wantsFailed),
      seriesLink: () => 'https://prometheus.test/graph?g0.expr=up&g0.tab=0',
    },
  };
  return {
    id: 'alert-1',
    monitor: 'shop',
    status: 'firing',
    severity: 'critical',
    summary: `shop: the most likely cause is ${service}`,
    labels: { alertname: 'ForewarnCritical' },
    link: 'https://forewarn.test/incidents/1',
    startedAt: prediction.time,
    service,
    prediction,
    ...explain(sources, service, prediction),
  };
}

function sent(kind, alert) {
  const target = alertTargetRequestSchema.parse({ kind, url: 'https://target.test', token: 'key' });
  const { body, headers } = requestFor(target, 'delivery-1', alert);
  return { headers, json: JSON.parse(body) };
}

test('Alertmanager is told what is wrong, since when, and where to look', () => {
  const { annotations } = sent('alertmanager', alertOn('cart')).json[0];
  expect(annotations.description.split('\n')).toEqual([
    'cart p90 latency 2.4 s, usually 96 ms; the SLO is 1 s',
    'Since: 03:05:00 UTC',
    'Forecast: cart memory reaches its limit of 512 MiB in about 40 min, at 03:50:00 UTC',
    'Release: cart was released at 03:02:00 UTC, 3 min before it began',
    'Path: cart → edge (2 min later)',
    `Trace: ${SLOW} (took 3 s)`,
  ]);
  expect(annotations).toMatchObject({ trace_id: SLOW, runbook_url: 'https://wiki.test/cart' });
  expect(sent('alertmanager', alertOn('db', 'error')).json[0].annotations).toMatchObject({
    evidence: 'db failed requests 2.4/s, usually 0.096/s',
    slo: 'db has an SLO of 1 s',
    trace: `${FAILED} (failed after 20 ms)`,
    runbook_url: 'https://wiki.test/database',
  });
});

test("in Slack, telemetry's text is never markup, and no block is over its limit", () => {
  const hostile = `<!channel>*|${'x'.repeat(4000)}`.slice(0, 253);
  const { text, blocks } = sent('slack', { ...alertOn(hostile), summary: hostile.repeat(20) }).json;
  expect(text).not.toContain('<!');
  const texts = blocks.flatMap((block) => block.elements ?? block.text);
  expect(texts.filter(({ type }) => type === 'mrkdwn').map((each) => each.text)).toEqual([
    expect.stringMatching(
      /^<https:\/\/wiki.test\/%3C!channel%3E\*%7Cx+\|Runbook> .* <https:\/\/prometheus.test\/graph\?g0.expr=up&amp;g0.tab=0\|Graph in Prometheus> .*\|Open in Forewarn>$/,
    ),
  ]);
  expect(texts.map((each) => each.text.length).slice(0, 2)).toEqual([150, 3000]);
});

test('PagerDuty gets a trigger and a resolve with one key, and by default only what is critical', () => {
  const alert = alertOn('cart');
  const { json, headers } = sent('pagerduty', alert);
  const event = { routing_key: 'key', dedup_key: 'alert-1' };
  expect(json).toMatchObject({
    ...event,
    event_action: 'trigger',
    payload: { severity: 'critical', source: 'cart', custom_details: { since: '03:05:00 UTC' } },
    links: [{ text: 'Runbook' }, { text: 'Graph in Prometheus' }, { href: alert.link }],
  });
  expect(headers).not.toHaveProperty('Authorization');
  expect(sent('pagerduty', { ...alert, status: 'resolved' }).json).toEqual({
    ...event,
    event_action: 'resolve',
  });
  expect(alertTargetRequestSchema.parse({ kind: 'pagerduty', token: 'key' }).severity).toBe(
    'critical',
  );
  expect(() => alertTargetRequestSchema.parse({ kind: 'pagerduty' })).toThrow(/routing key/);
});

test.each(['javascript:alert(1)', 'https://{service}.test/', 'https://wiki.test:{service}/'])(
  'the runbook %s is refused',
  (url) => expect(monitorChangeSchema.safeParse({ runbooks: { '*': url } }).success).toBe(false),
);

test.each([
  ['cpu', 0.25, '0.25 cores'],
  ['mem', 0, '0 B'],
  ['disk', 0.914, '91.4%'],
  ['diskio', 1536, '1.5 KiB/s'],
  ['constructor', 12_345, '12,300'],
])('%s of %d is %s', (kind, value, words) => expect(valueInWords(kind, value)).toBe(words));
