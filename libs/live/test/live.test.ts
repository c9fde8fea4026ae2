// One file, since its tests share a database and two trained models.
import { createHmac } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import {
  alertTargetRequestSchema,
  candidateRequestSchema,
  predictionSchema,
} from '@forewarn/contracts';
import { loadScorer, parseModelFile, SCIENCE_HASH, STAGES } from '@forewarn/pipeline';
import { rollBack } from '@forewarn/registry';
import { encodeBatch } from '@forewarn/sources';
import {
  connectDatabase,
  dumpDatabase,
  migrate,
  removeUnusedArtifacts,
  restoreDatabase,
  startScratchDatabase,
} from '@forewarn/store';
import { formatTime } from '@forewarn/telemetry';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { range } from 'd3-array';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AlertBook } from '../src/alerts/alert-book.ts';
import { requestFor } from '../src/alerts/messages.ts';
import * as live from '../src/index.ts';
import { requestScheduled, startQueued } from '../src/loop/candidates.ts';
import { applyRetention } from '../src/retention.ts';
import { Alarms } from '../src/scoring/alarms.ts';
import { LeaseLostError, takeLease } from '../src/scoring/lease.ts';
import { initialProgress } from '../src/scoring/progress.ts';
import { Session } from '../src/scoring/session.ts';
import {
  ALL,
  artifacts,
  artifactsLocation,
  databaseUrl,
  caseDir,
  db,
  force,
  register,
  rig,
  scratchDir,
  tape,
  train,
  truth,
} from './rig.ts';

const first = await train();
const second = await train({
  seed: 8,
  window: { stepSeconds: 10, strideSeconds: 10, minSamples: 6 },
});
const LENGTH = tape.endsSeconds.length;
const FAULT_AT = tape.endsSeconds.findIndex((end) => end > truth.startSeconds!);
const stores = { db, artifacts, scratchDir };
const STRETCH = { healthyHours: 24, settleSeconds: 60 };

async function offline(bytes) {
  const scorer = await loadScorer(parseModelFile(bytes));
  const predictions = [...scorer.score('case', (await scorer.read(caseDir)).recording)];
  scorer.dispose();
  return predictions;
}
const expected = await offline(first);
const bare = (scores) => scores.map((score) => predictionSchema.parse(score));
const kinds = (monitor) => monitor.health.map((problem) => problem.kind);
const alertsOf = async (monitor, status?) =>
  (await live.listAlerts(db, { ...ALL, monitor, status })).items.toReversed();
const incidentsOf = async (monitor) =>
  (await live.listIncidents(db, { ...ALL, monitor })).items.toReversed();
const fail = (error) => expect.unreachable(String(error));

/** The case's first `count` batches again, as if they followed its end. */
const sendRecovery = (monitor, count) =>
  monitor.play(0, count, (sample) => ({ ...sample, timeSeconds: sample.timeSeconds + 5 * LENGTH }));

describe('scoring', () => {
  test('one worker gets a monitor, and one that lost it can commit nothing', async () => {
    const monitor = await rig(first);
    const leases = await Promise.all([1, 2, 3, 4].map((n) => takeLease(db, `worker ${n}`)));
    expect(leases.filter(Boolean)).toHaveLength(1);

    const stale = await monitor.takeOver();
    await monitor.store(0, 60);
    await stale.round();
    const committed = await monitor.scores();
    await monitor.store(60, 70);
    // The lease passes on in the middle of a round, as when a worker is paused.
    monitor.context.db = new Proxy(db, {
      get: (_, key) =>
        key === '$transaction'
          ? async (write) => {
              monitor.context.db = db;
              await monitor.takeOver();
              return db.$transaction(write);
            }
          : db[key],
    });
    await expect(stale.round()).rejects.toThrow(LeaseLostError);
    expect(await monitor.scores()).toEqual(committed);
    await monitor.play(70);
    expect(bare(await monitor.scores())).toEqual(expected);
  });

  test('workers that take over, even in an alarm, give the scores of replay and one incident', async () => {
    expect(expected.at(-1)!.state).toMatch(/warning|critical/);
    const monitor = await rig(first);
    for (let from = 0; from < LENGTH; from += 19) {
      await monitor.store(from, from + 19);
      await monitor.play(from, from + 19);
      await monitor.takeOver();
    }
    const { counts, state } = await monitor.play(LENGTH);
    expect(bare(await monitor.scores())).toEqual(expected);
    expect(state).toBe(expected.at(-1)!.state);
    const samples = tape.endsSeconds.flatMap((end) => tape.batchAt(end, 0).samples).length;
    expect(counts).toEqual({ recorded: samples, late: 0, future: 0, invalid: 0, overLimit: 0 });
    const raised = expected.filter(
      (p, i) => /warn|crit/.test(p.state) && !/warn|crit/.test(expected[i - 1]!.state),
    );
    expect((await incidentsOf(monitor.name)).map((i) => i.alarm!.prediction)).toEqual(raised);
    expect(await db.telemetryBatch.count({ where: { monitorName: monitor.name } })).toBeLessThan(4);

    const worst = await monitor.scores({ everySeconds: 2e9 });
    expect(worst).toHaveLength(1);
    expect(worst[0]!.state).toBe(
      expected.some((p) => p.state === 'critical') ? 'critical' : 'warning',
    );
  });

  test('a state that other code saved is rebuilt from the recorded steps', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 70);
    await db.checkpoint.updateMany({
      data: { identity: 'other', content: Buffer.from('unreadable') },
    });
    await monitor.takeOver();
    await monitor.play(70);
    expect(bare(await monitor.scores())).toEqual(expected);
  });

  test('promotion and rollback leave no gap, even between steps of different lengths', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 41);
    await force(monitor.name, await register(monitor.name, second));
    await monitor.play(41, 70);
    await db.$transaction((tx) => rollBack(tx, monitor.name, {}, 'test'));
    await monitor.play(70);
    const scores = (await monitor.scores()).slice(25);
    expect(
      [
        ...scores
          .map((s) => s.version)
          .join('')
          .matchAll(/(.)\1*/g),
      ].map((run) => run[1]),
    ).toEqual(['1', '2', '1']);
    expect(scores.filter((s) => s.state === 'unknown')).toEqual([]);
    for (const [i, { time, version }] of scores.slice(1).entries())
      expect(Date.parse(time) - Date.parse(scores[i]!.time)).toBeLessThanOrEqual(
        version === 1 ? 5000 : 10_000,
      );
  });

  test('a version that is promoted late in a long outage keeps the alarm on', async () => {
    const monitor = await rig(second);
    await monitor.play(0, LENGTH);
    const last = tape.batchAt(tape.endsSeconds.at(-1)!, 0).samples;
    const outage = (from, to) =>
      monitor.send({
        samples: range(from, to).flatMap((i) =>
          last.map((s) => ({ ...s, timeSeconds: s.timeSeconds + 5 * i })),
        ),
      });
    await outage(1, 100);
    await monitor.settle();
    await force(monitor.name, await register(monitor.name, first));
    await outage(100, 110);
    const { latest } = await monitor.settle();
    expect(latest).toMatchObject({
      version: 2,
      ranking: [{ service: 'account-core' }, ...Array(4).fill(expect.anything())],
    });
    expect(latest!.evidence!.signals[0]!.current).toBeGreaterThan(
      1.5 * latest!.evidence!.signals[0]!.usual,
    );
    expect((await incidentsOf(monitor.name)).at(-1)!.alarm!.resolvedAt).toBeNull();
  });

  test('a shadow scores as replay does, raises nothing, and is compared', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 30);
    await live.setShadow(db, monitor.name, await register(monitor.name, second));
    await monitor.play(30);
    const shadow = await monitor.scores({ role: 'shadow' });
    const replayed = (await offline(second)).slice(-shadow.length);
    expect(shadow.map((s) => [s.time, s.state])).toEqual(replayed.map((s) => [s.time, s.state]));
    expect(bare(await monitor.scores())).toEqual(expected);

    const incidents = await incidentsOf(monitor.name);
    expect(incidents.map((i) => i.alarm!.version)).not.toContain(2);
    const { id, alarm } = incidents.at(-1)!;
    await live.confirmIncident(db, id, { start: formatTime(truth.startSeconds!) }, 'test');
    const agreeing = shadow.filter(
      (s) => expected.find((p) => p.time === s.time)!.state === s.state,
    );
    const comparison = await live.compareShadow(db, monitor.name);
    expect(comparison).toMatchObject({
      decisions: shadow.length,
      sameState: agreeing.length / shadow.length,
    });
    expect(comparison.incidents).toMatchObject([
      { id, service: alarm!.prediction.ranking[0]!.service },
    ]);
    expect(comparison.incidents[0]!.production).not.toBeNull();
  });

  test('a version that cannot load is reported, while recording goes on', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 40);
    const version = await register(monitor.name, first);
    const artifact = await artifacts.put([Buffer.from('{}')], 2);
    await db.modelVersion.updateMany({
      where: { modelName: monitor.name, version },
      data: { artifact },
    });
    await live.setShadow(db, monitor.name, version);
    expect(await monitor.play(40, 45)).toMatchObject({ state: 'ok', health: [{ kind: 'shadow' }] });
    await force(monitor.name, version);
    expect(await monitor.play(45, 55)).toMatchObject({
      state: 'unknown',
      reason: expect.stringMatching(/version 2 cannot score/),
    });
    await db.$transaction((tx) => rollBack(tx, monitor.name, {}, 'test'));
    await live.setShadow(db, monitor.name, null);
    expect(kinds(await monitor.play(55))).toEqual([]);
    expect(bare(await monitor.scores()).slice(-40)).toEqual(expected.slice(-40));
  });

  test('a backup taken in the middle, after a clean-up, goes on to the same scores', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 70);
    await monitor.store(70);
    await live.flushMonitor(db, monitor.name);
    await removeUnusedArtifacts(db, artifacts, new Date());
    const entries: any[] = [];
    await dumpDatabase(db, artifacts, async (entry) => void entries.push(entry));

    const copy = await startScratchDatabase(process.env.DATABASE_URL);
    await migrate(copy.url);
    const restored = connectDatabase(copy.url);
    onTestFinished(() => restored.$disconnect().then(copy.close));
    await restoreDatabase(restored, Readable.from(entries), async () => {});
    await live.releaseLeases(restored);
    const session = await Session.open(
      { ...monitor.context, db: restored },
      (await takeLease(restored, 'test'))!,
    );
    while (await session.round());
    session.dispose();
    expect(bare((await live.listScores(restored, monitor.name, ALL)).items.toReversed())).toEqual(
      expected,
    );
  });

  test("a scorer that crashes raises an alert, and its worker's other monitor goes on", async () => {
    const [broken, sound] = [await rig(), await rig()];
    await db.telemetryBatch.create({
      data: { monitorName: broken.name, key: '', content: Buffer.from('damaged') },
    });
    await sound.store(0, 10);
    const settings = { databaseUrl, artifactsLocation, scratchDir, publicUrl: '' };
    const scoring = live.startScoring(db, 'worker', settings, () => {});
    await vi
      .waitFor(
        async () => {
          expect(await alertsOf(broken.name, 'firing')).toMatchObject([{ kind: 'scoring' }]);
          expect((await live.getMonitor(db, sound.name)).counts.recorded).toBeGreaterThan(0);
        },
        { timeout: 90_000, interval: 200 },
      )
      .finally(scoring.close);
    expect(await live.getMonitor(db, broken.name)).toMatchObject({
      health: [{ kind: 'scoring' }],
      worker: null,
    });
  });

  test('a receiver that is full, or whose monitor is behind, has senders wait', async () => {
    const monitor = await rig();
    const [{ body }] = encodeBatch(tape.batchAt(tape.endsSeconds[0]!, 0)) as any;
    const send = (limits) =>
      new live.Receiver(db, scratchDir, {
        heldBytes: 1e6,
        backlog: { batches: 1, bytes: 1e6 },
        ...limits,
      }).receive(monitor.name, { modality: 'metrics', encoding: 'json', gzipped: false }, [
        Buffer.from(body),
      ]);
    await expect(send({ heldBytes: 10 })).rejects.toThrow(live.OverloadedError);
    await monitor.store(0, 1);
    await expect(send({})).rejects.toThrow(/waiting to be scored/);
  });
});

describe('telemetry health', () => {
  test('silence is never ok, outlasts a restart, and ends with the next telemetry', async () => {
    const monitor = await rig(first);
    expect((await monitor.play(0, 40)).state).toBe('ok');
    monitor.clock.aheadSeconds = 100;
    expect(await monitor.settle()).toMatchObject({
      state: 'unknown',
      health: [{ kind: 'silent' }],
    });
    await monitor.takeOver();
    expect(kinds(await monitor.settle())).toEqual(['silent']);
    monitor.clock.aheadSeconds = 0;
    expect(await monitor.play(40, 45)).toMatchObject({ state: 'ok', health: [] });
    expect(await alertsOf(monitor.name)).toMatchObject([{ kind: 'silent', status: 'resolved' }]);
  });

  test('a service that stops, and a metric in another unit, each raise their own alert', async () => {
    const monitor = await rig(first);
    const { health } = await monitor.play(0, 70, (sample) =>
      sample.service === 'account-db'
        ? []
        : { ...sample, value: sample.value * (sample.kind === 'mem' ? 1000 : 1) },
    );
    expect(health).toEqual([
      { kind: 'missing', message: 'nothing is coming from the services account-db' },
      { kind: 'drift', message: expect.stringMatching(/^mem is \d+ times its size in training$/) },
    ]);
    const firing = await alertsOf(monitor.name, 'firing');
    expect(firing.map((alert) => alert.labels.alertname)).toEqual(
      expect.arrayContaining(['ForewarnTelemetryMissing', 'ForewarnTelemetryDrift']),
    );
  });

  test('records that keep being dropped raise an alert', async () => {
    const monitor = await rig();
    await monitor.play(0, 10);
    await monitor.play(10, 12, (sample) => ({ ...sample, timeSeconds: Date.now() / 1000 + 3600 }));
    monitor.clock.aheadSeconds = 61;
    const { health, closedUntil } = await monitor.settle();
    expect(health).toEqual([
      { kind: 'dropping', message: expect.stringMatching(/timed in the future/) },
    ]);
    expect(Date.parse(closedUntil!) / 1000).toBeLessThan(tape.endsSeconds[10]!);
  });
});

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
    return vi.waitFor(async () => expect(await db.delivery.count()).toBe(0), {
      timeout: 60_000,
      interval: 100,
    });
  }

  test('reach each kind of target in order, signed, once each from several workers, and after a failure', async () => {
    const secret = 'a secret of some length';
    const hook = await target({ kind: 'webhook', secret }, (count) => (count === 0 ? 503 : 200));
    const slack = await target({ kind: 'slack' });
    const pager = await target({ kind: 'webhook', secret, severity: 'critical' });
    const monitor = await rig(first, {
      targets: [hook.name, slack.name, pager.name],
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
    expect(story[0].link).toBe(`http://forewarn.test/api/v1/incidents/${warning.incident}`);
    for (const { headers, body } of hook.received) {
      const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
      expect(headers['webhook-signature']).toBe(
        `v1,${createHmac('sha256', secret).update(signed).digest('base64')}`,
      );
      expect(headers.authorization).toBe(`Basic ${btoa('bot:p@ss')}`);
    }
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

  test('follow a new suspect, but not the noise of a fault that has faded', async () => {
    const { name } = await rig();
    const book = await AlertBook.open(db, name, '');
    const alarms = new Alarms(name, initialProgress(), book);
    for (const [state, service, score] of [
      ['warning', 'a', 0.8],
      ['warning', 'b', 0.9],
      ['warning', 'c', 0.01],
      ['ok', 'c', 0],
    ])
      alarms.follow(
        { time: formatTime(1e9), state, risk: null, ranking: [{ service, score }] } as any,
        { model: 'm', version: 1 } as any,
      );
    await book.commit(db, []);
    expect(await alertsOf(name)).toMatchObject([
      { status: 'resolved', summary: expect.stringMatching(/in b$/) },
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
    const said = (word) => hook.received.filter((each) => word.test(each.json.text)).length;
    expect(said(/^\*RESOLVED/)).toBeGreaterThan(0);
    expect(said(/^\*RESOLVED/)).toBe(said(/^\*(WARNING|CRITICAL)/));
  });
});

describe('the loop', () => {
  test("an alarm's time is no case until it has a verdict, and then is an incident or healthy", async () => {
    const monitor = await rig(first);
    await monitor.play(0, LENGTH);
    await sendRecovery(monitor, FAULT_AT);
    const record = async () => (await live.recordDataset(stores, monitor.name, STRETCH)).report;
    const incidents = await incidentsOf(monitor.name);
    const { id, alarm } = incidents.find(
      (each) => Date.parse(each.alarm!.raisedAt) > truth.startSeconds! * 1000,
    )!;
    for (const other of incidents)
      if (other.id !== id) await live.dismissIncident(db, other.id, null, 'test');
    await expect(
      live.confirmIncident(db, id, { end: '2001-01-01T00:00:00Z' }, 'test'),
    ).rejects.toThrow(/out of order/);

    const unreviewed = await record();
    expect(unreviewed.incidents).toBe(0);
    expect(Date.parse(unreviewed.cases[0]!.from)).toBeGreaterThan(Date.parse(alarm!.resolvedAt!));

    await expect(live.confirmIncident(db, id, { service: 'acount-core' }, 'test')).rejects.toThrow(
      /no service "acount-core".*account-core/,
    );
    await live.confirmIncident(db, id, { service: 'account-core', fault: 'cpu' }, 'test');
    const { incident } = (await record()).cases.find((c) => c.incident)!;
    expect(incident).toMatchObject({ service: 'account-core', fault: 'cpu' });
    expect(Date.parse(incident!.start)).toBeLessThan(Date.parse(alarm!.raisedAt));

    await applyRetention(db, Date.now() + 167 * 3600_000);
    expect(await monitor.scores()).not.toEqual([]);
    await applyRetention(db, Date.now() + 169 * 3600_000);
    expect(await monitor.scores()).toEqual([]);
    expect((await record()).cases).toMatchObject([{ incident }]);

    await live.dismissIncident(db, id, 'a load test', 'test');
    expect((await record()).cases).toMatchObject([
      { incident: null, from: formatTime(tape.endsSeconds[0]!) },
    ]);
    await applyRetention(db, Date.now() + 169 * 3600_000);
    await expect(record()).rejects.toThrow(/recorded nothing/);
  });

  test('a schedule asks once in each period, and a request with nothing to go on fails with the cause', async () => {
    const { name } = await rig(first, { retrainEveryHours: 24 });
    const requested = async () => (await live.listCandidates(db, name, ALL)).items;
    await requestScheduled(db, Date.now());
    expect(await requested()).toEqual([]);
    await Promise.all([1, 2].map(() => requestScheduled(db, Date.now() + 25 * 3600_000)));
    expect(await requested()).toMatchObject([
      { kind: 'retrain', status: 'queued', createdBy: 'schedule' },
    ]);
    await startQueued(stores, { stages: STAGES, codeVersion: SCIENCE_HASH });
    expect(await requested()).toMatchObject([
      { status: 'failed', error: expect.stringMatching(/recorded nothing/) },
    ]);
    const wrong = candidateRequestSchema.parse({ kind: 'retrain', config: { epochs: 1 } });
    await expect(live.requestCandidate(db, name, wrong, 'test')).rejects.toThrow(
      /unknown key "epochs"/,
    );
  });
});
