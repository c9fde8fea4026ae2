import { alertTargetRequestSchema } from '@forewarn/contracts';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listTargets, setTarget, startOutbox } from '../src/index.ts';
import { ALL, db } from './rig.ts';

const alert = { status: 'resolved', summary: '', link: '', labels: {} };
const until = (probe) => vi.waitUntil(probe, WAITING);

describe('the outbox', () => {
  /** A target that gives these replies in turn, and then 200. */
  async function target(kind, replies) {
    const times: number[] = [];
    const url = await serveHttp((_request, response) => {
      const [status, headers] = replies[times.push(Date.now()) - 1] ?? [200];
      response.writeHead(status, headers).end();
    });
    const name = crypto.randomUUID();
    await setTarget(db, name, alertTargetRequestSchema.parse({ kind, url }));
    onTestFinished(async () => void (await db.alertTarget.delete({ where: { name } })));
    return {
      times,
      notify: (subject, more = {}) =>
        db.delivery.create({
          data: { targetName: name, subject, alert, dueAt: new Date(0), ...more },
        }),
      shown: async () => (await listTargets(db, ALL)).items.find((each) => each.name === name)!,
    };
  }
  const start = () =>
    onTestFinished(startOutbox(db, (error) => expect.unreachable(error.message)).close);

  test('sends a target nothing until its Retry-After has passed', async () => {
    const slack = await target('slack', [[429, { 'Retry-After': '2' }]]);
    await slack.notify('a');
    start();
    // A slow test can miss the error, which the retry clears.
    await until(async () => (await slack.shown()).error || slack.times.length > 1);
    await slack.notify('b');
    await until(async () => (await slack.shown()).pending === 0);
    const [first, ...later] = slack.times;
    expect(later.map((time) => time - first! >= 2000)).toEqual([true, true]);
  });

  test('drops what is refused for good, shows that, and goes on with the next', async () => {
    const cases = [
      { kind: 'slack', status: 410, dropped: 1 },
      { kind: 'slack', status: 404, dropped: 1 },
      { kind: 'alertmanager', status: 400, dropped: 1 },
      { kind: 'alertmanager', status: 404, dropped: 0 },
      { kind: 'alertmanager', status: 404, dropped: 1, before: { refusals: 99 } },
    ];
    start();
    await Promise.all(
      cases.map(async ({ kind, status, dropped, before }) => {
        const { notify, shown, times } = await target(kind, [[status]]);
        await notify('a', before);
        await until(async () => (await shown()).pending === 0);
        if (dropped)
          expect((await shown()).error).toBe(`it replied ${status}, so a notification was dropped`);
        await notify('a');
        await until(async () => (await shown()).pending === 0);
        expect([(await shown()).dropped, times.length]).toEqual([dropped, 3 - dropped]);
      }),
    );
  });
});
