import { candidateRequestSchema } from '@forewarn/contracts';
import { getExperiment } from '@forewarn/orchestration';
import { parseModelFile, SCIENCE_HASH, STAGES } from '@forewarn/pipeline';
import { getVersion } from '@forewarn/registry';
import { formatTime } from '@forewarn/telemetry';
import { describe, expect, test } from 'vitest';
import { serialiseModel } from '../../pipeline/src/model-file.ts';
import * as live from '../src/index.ts';
import { requestScheduled, startQueued } from '../src/loop/candidates.ts';
import { applyRetention } from '../src/retention.ts';
import { first } from './models.ts';
import {
  ALL,
  artifacts,
  db,
  incidentsOf,
  LENGTH,
  rig,
  scratchDir,
  sendRecovery,
  tape,
  truth,
} from './rig.ts';

const stores = { db, artifacts, scratchDir };
const STRETCH = { healthyHours: 24, settleSeconds: 60 };
const FAULT_AT = tape.endsSeconds.findIndex((end) => end > truth.startSeconds!);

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

  test('an imported model that was fine-tuned elsewhere is retrained from itself', async () => {
    const model = parseModelFile(first);
    const monitor = await rig(
      serialiseModel({ ...model, config: { ...model.config, parent: 'a'.repeat(64) } }),
    );
    await monitor.play(0, FAULT_AT);
    const request = candidateRequestSchema.parse({ kind: 'retrain' });
    await live.requestCandidate(db, monitor.name, request, 'test');
    await startQueued(stores, { stages: STAGES, codeVersion: SCIENCE_HASH });
    const [{ experiment }] = (await live.listCandidates(db, monitor.name, ALL)).items;
    const { artifact } = await getVersion(db, monitor.name, 1);
    expect((await getExperiment(db, experiment!)).config.parent).toBe(artifact);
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
