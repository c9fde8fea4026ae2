import { createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { alertTargetRequestSchema } from '@forewarn/contracts';
import { newAlarm, newFault } from '@forewarn/scoring';
import { formatTime } from '@forewarn/telemetry';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AlertBook } from '../src/alerts/alert-book.ts';
import { requestFor } from '../src/alerts/messages.ts';
import * as live from '../src/index.ts';
import { IncidentTracker } from '../src/incidents/tracker.ts';
import { first } from './models.ts';
import { alertsOf, ALL, db, incidentsOf, LENGTH, rig, sendRecovery } from './rig.ts';

const fail = (error) => expect.unreachable(String(error));

describe('alerts', () => {
  async function target(settings, answer = (_count) => 200) {
    const received: any[] = [];
    const origin = await serveHttp(async (request, response) => {
      const body = await text(request);
      const status = answer(received.length);
      received.push({ status, headers: request.headers, body, json: JSON.parse(body) });
      response.writeHead(status).end();
    });
    const name = crypto.randomUUID();
    const url = `${origin.replace('//', '//bot:p%40ss@')}/hooks/very-secret`;
    await live.setTarget(db, name, alertTargetRequestSchema.parse({ url, ...settings }));
    return { name, received };
  }
  function sendFrom(workers) {
    for (let i = 0; i < workers; i++) onTestFinished(live.startOutbox(db, fail).close);
    return vi.waitFor(async () => expect(await db.delivery.count()).toBe(0), WAITING);
  }

  test('reach each kind of target in order, signed, once each from several workers, and after a failure', async () => {
    const secret = 'a secret of some length';
    const hook = await target({ kind: 'webhook', secret }, (count) => (count === 0 ? 503 : 200));
    const slack = await target({ kind: 'slack' });
    const pager = await target({ kind: 'webhook', secret, severity: 'critical' });
    const duty = await target({ kind: 'pagerduty', token: 'key', severity: 'warning' });
    const monitor = await rig(first, {
      runbooks: { '*': 'https://wiki.test/{service}' },
      targets: [hook.name, slack.name, pager.name, duty.name],
      labels: { team: 'shop' },
    });
    await monitor.play(0, LENGTH);
    await sendRecovery(monitor, 30);
    await sendFrom(3);

    const alerts = await alertsOf(monitor.name);
    const warning = alerts.findLast((alert) => alert.kind === 'warning')!;
    expect(warning).toMatchObject({
      status: 'resolved',
      labels: { team: 'shop', severity: 'warning' },
    });
    const accepted = hook.received.filter((each) => each.status === 200);
    const ids = accepted.map((each) => each.headers['webhook-id']);
    expect(new Set(ids).size).toBe(ids.length);
    expect(ids).toContain(hook.received[0].headers['webhook-id']);
    const story = accepted.filter((each) => each.json.id === warning.id).map((each) => each.json);
    expect(story.map((alert) => alert.status).join()).toMatch(/^(firing,)+resolved$/);
    expect(story[0].prediction.evidence.signals.length).toBeGreaterThan(0);
    expect(story[0].link).toBe(`http://forewarn.test/incidents/${warning.incident}`);
    for (const { headers, body } of hook.received) {
      const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
      expect(headers['webhook-signature']).toBe(
        `v1,${createHmac('sha256', secret).update(signed).digest('base64')}`,
      );
      expect(headers.authorization).toBe(`Basic ${btoa('bot:p@ss')}`);
    }
    expect(warning.runbook).toBe(`https://wiki.test/${warning.service}`);
    const events = duty.received.filter(({ json }) => json.dedup_key === warning.id);
    expect(events.map(({ json }) => json.event_action).join()).toMatch(/^(trigger,)+resolve$/);
    const texts = slack.received.map((each) => each.json.text).join('\n');
    expect(texts).toMatch(/\*WARNING\*[^]*suspects: [^]*\*RESOLVED\*/);
    const shouting = { ...warning, summary: '<!channel>' };
    expect(
      requestFor({ kind: 'slack', url: 'http://slack.test', severity: 'warning' }, '', shouting)
        .body,
    ).toContain('&lt;!channel&gt;');
    expect(pager.received.filter((each) => each.json.severity !== 'critical')).toEqual([]);
    expect(JSON.stringify(await live.listTargets(db, ALL))).not.toMatch(/secret|p%40ss|bot/);
  });

  test('a corrected suspect pages once, and it or a page brings a dismissed incident back for review', async () => {
    const hook = await target({ kind: 'webhook', secret: 'a secret of some length' });
    const { name } = await rig(undefined, { targets: [hook.name] });
    const book = await AlertBook.open(db, name, '');
    const tracker = new IncidentTracker(name, { open: [] }, book, null);
    async function follow(seconds, service, isCritical = false) {
      const fault = { ...newFault(service, 1e9 + seconds), sinceSeconds: 1e9, isCritical };
      const state = isCritical ? 'critical' : 'warning';
      const prediction = {
        time: formatTime(1e9 + seconds),
        state,
        risk: null,
        ranking: [{ service, score: 1 }],
      };
      tracker.follow(
        { prediction, alarm: newAlarm(fault) } as any,
        { model: 'm', version: 1 } as any,
      );
      await tracker.commit(db);
      await book.commit(db);
      const [incident] = await incidentsOf(name);
      await live.dismissIncident(db, incident!.id, {}, 'ann');
      return `${incident!.alarm!.prediction.ranking[0]!.service} ${incident!.verdict}`;
    }
    expect(await follow(0, 'a')).toBe('a unreviewed');
    expect(await follow(5, 'a')).toBe('a dismissed');
    expect(await follow(10, 'b')).toBe('b unreviewed');
    expect(await follow(15, 'b', true)).toBe('b unreviewed');
    expect(await follow(20, 'b', true)).toBe('b dismissed');
    await sendFrom(1);
    const sent = hook.received.map(
      ({ json }) => `${json.kind} for ${json.labels.service} names ${json.service}`,
    );
    expect(sent.toSorted()).toEqual([
      'critical for b names b',
      'warning for a names a',
      'warning for a names b',
    ]);
    expect(await alertsOf(name)).toHaveLength(2);
  });

  test('are withdrawn from a target that stops getting them in mid-alarm, and sent to one that starts', async () => {
    const [old, next] = [await target({ kind: 'slack' }), await target({ kind: 'slack' })];
    const monitor = await rig(first, { targets: [old.name] });
    await monitor.play(0, LENGTH);
    const firing = await alertsOf(monitor.name, 'firing');
    expect(firing.map((alert) => alert.kind).toSorted()).toEqual(['critical', 'warning']);
    await sendFrom(1);
    old.received.length = 0;

    await db.$transaction((tx) => live.changeMonitor(tx, monitor.name, { targets: [next.name] }));
    const { settings } = await db.alertTarget.findUniqueOrThrow({ where: { name: next.name } });
    await db.$transaction((tx) =>
      live.setTarget(tx, next.name, { ...(settings as any), severity: 'critical' }),
    );
    await sendRecovery(monitor, 30);
    await sendFrom(1);
    const words = ({ received }) => received.map((each) => each.json.text.split('*')[1]).toSorted();
    expect(words(old)).toEqual(['RESOLVED', 'RESOLVED']);
    expect(words(next)).toEqual(['CRITICAL', 'RESOLVED', 'RESOLVED', 'WARNING']);
  });

  async function suspend(name) {
    const where = { name };
    const settings = (await db.alertTarget.findUniqueOrThrow({ where })).settings as any;
    await db.alertTarget.update({ where, data: { settings: { ...settings, suspended: true } } });
    return settings;
  }

  test('wait while a target is suspended, and then page only for what still fires', async () => {
    const duty = await target({ kind: 'pagerduty', token: 'key', severity: 'warning' });
    const chat = await target({ kind: 'slack' });
    const { name } = await rig(undefined, { targets: [duty.name, chat.name] });
    const book = await AlertBook.open(db, name, '');
    await suspend(duty.name);
    for (const service of ['over', 'lasting']) book.fire({ kind: 'missing', service }, 'gone');
    book.resolve(({ service }) => service === 'over');
    await book.commit(db);
    onTestFinished(live.startOutbox(db, fail).close);
    await vi.waitUntil(() => chat.received.length === 3, WAITING);
    await expect(live.testTarget(db, duty.name, { actor: 'ann', link: '' })).rejects.toThrow(
      /forewarn target resume/,
    );
    expect(duty.received).toEqual([]);

    await db.$transaction((tx) => live.resumeTarget(tx, duty.name));
    await sendFrom(0);
    const events = duty.received.map(({ json }) => json.payload?.source ?? json.event_action);
    expect(events.toSorted()).toEqual(['lasting', 'resolve']);
  });

  test('a suspended target that is set again stays so, unless it gets another address', async () => {
    const { name } = await target({ kind: 'pagerduty', token: 'key' });
    async function isSuspendedAfter(change) {
      const settings = await suspend(name);
      delete settings.suspended;
      return (await live.setTarget(db, name, { ...settings, ...change })).suspended;
    }
    expect(await isSuspendedAfter({ severity: 'warning' })).toBe(true);
    expect(await isSuspendedAfter({ token: 'another key' })).toBe(false);
    expect(await isSuspendedAfter({ url: 'http://rehearsal.test' })).toBe(false);
  });

  test("keep a monitor's own service label, and still tell services apart", async () => {
    const { name } = await rig();
    const book = await AlertBook.open(db, name, '');
    book.labels = { service: 'shop' };
    book.fire({ kind: 'missing', service: 'db' }, 'gone');
    await book.commit(db);
    expect(await alertsOf(name)).toMatchObject([
      { labels: { service: 'shop', forewarn_service: 'db' } },
    ]);
  });

  test('are resolved when their monitor is deleted, and keep their target till then', async () => {
    const hook = await target({ kind: 'slack' });
    const monitor = await rig(first, { targets: [hook.name] });
    await monitor.play(0);
    await expect(db.$transaction((tx) => live.deleteTarget(tx, hook.name))).rejects.toThrow(
      /notifies/,
    );
    await db.$transaction((tx) => live.deleteMonitor(tx, monitor.name));
    await sendFrom(1);
    const count = (word) => hook.received.filter((each) => word.test(each.json.text)).length;
    expect(count(/^\*RESOLVED/)).toBeGreaterThan(0);
    expect(count(/^\*RESOLVED/)).toBe(count(/^\*(WARNING|CRITICAL)/));
  });
});
