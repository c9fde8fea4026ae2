// Drives sweeps through the built CLI and the API. With DATABASE_URL, the worker stands alone.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { testDeployment, until } from '@forewarn/test/deployment.ts';
import { expect, test } from 'vitest';
import { runCli } from '@forewarn/servers/cli.ts';

const config = (epochs) => ({
  training: { epochs, windowsPerEpoch: 64 },
  network: { hidden: 4 },
  split: { folds: 2 },
});
const site = await testDeployment();
await site.addShop();
let sweep;

const openEvents = (path, headers = {}) =>
  fetch(`${site.url}/api/v1${path}/events`, {
    headers: { Authorization: `Bearer ${site.token}`, ...headers },
  });

async function eventsOf(response) {
  return [...(await response.text()).matchAll(/(?:id: (\d+)\n)?event: (\w+)\ndata: (.*)\n\n/g)].map(
    ([, id, type, data]) => ({ id, type, data: JSON.parse(data) }),
  );
}

test('a sweep runs from a file to a leaderboard', async () => {
  writeFileSync(
    join(site.dir, 'sweep.yaml'),
    `{dataset: shop, method: grid, earlyStopping: {minEpochs: 1}, config: ${JSON.stringify(config(2))},
      parameters: {training.learningRate: {values: [0.02, 1.0e-7]}}}`,
  );
  const { code, stdout, stderr } = await site.forewarn('sweep sweep.yaml');
  expect(code, stderr).toBe(0);
  [sweep] = await site.client.listSweeps();
  expect(stdout).toMatch(/1 succeeded, 1 pruned/);
  expect(stdout).toContain(`model register NAME ${sweep.best.experiment}`);
  const { metrics } = await site.client.getExperiment(sweep.best.experiment);
  expect(sweep.best.mean).toBe(metrics!.validation.riskAuprc);
  expect((await site.forewarn(`leaderboard ${sweep.id} --csv`)).stdout).toMatch(
    /^rank,trial,status,training.learningRate,mean,.*\r\n1,1,succeeded,0.02,.*\r\n,2,pruned,/,
  );
  const report = await site.forewarn(`report ${sweep.id} --figures detection.auprc --out report`);
  const { auprc } = metrics!.validation.byWindow!.detection!;
  expect(report.stdout).toContain(`${auprc!.toFixed(3)} (`);
  expect(readdirSync(join(site.dir, 'report'))).toEqual([
    'detection.auprc-by-training.learningRate.svg',
    'report.md',
  ]);
  expect(await site.forewarn(`retry ${sweep.id}`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/nothing to retry/),
  });
});

test('runs are tagged and found, and a sweep is run again with changes', async () => {
  const { experiment } = sweep.best;
  await site.succeed(['annotate', experiment, '--tag', 'best,keep', '--note', 'Try it on Monday.']);
  const listed = await site.succeed('runs --tag keep --sort mrr --where riskAuprc>0');
  expect(listed.trim().split('\n')).toEqual([
    expect.stringMatching(/mrr +riskAuprc/),
    expect.stringMatching(new RegExp(`^${experiment} +Sweep 1, trial 1 .*best, keep$`)),
  ]);
  const again = `sweep --like ${sweep.id} --set alarm.clearSeconds=20 --max-time 1h --json`;
  expect(JSON.parse(await site.succeed(again))).toMatchObject({
    status: 'succeeded',
    parameters: sweep.parameters,
    config: { ...sweep.config, alarm: { clearSeconds: 20 } },
    maxSeconds: 3600,
  });
  expect(await site.succeed(`importance ${sweep.id}`)).toMatch(/needs at least 4 trials/);
});

test('an event stream resumes after the last event seen', async () => {
  for (const path of [`/sweeps/${sweep.id}`, `/experiments/${sweep.best.experiment}`]) {
    const all = await eventsOf(await openEvents(path));
    expect(all.at(-1)).toMatchObject({ type: 'end', data: { status: 'succeeded' } });
    const after = (id) => openEvents(path, { 'Last-Event-ID': id });
    expect(await eventsOf(await after(all[2]!.id))).toEqual(all.slice(3));
    expect((await after(all.at(-2)!.id)).status).toBe(204);
    expect((await after('soon')).status).toBe(400);
  }
});

test('training shows its progress, goes on from a checkpoint after a cancel, and stops cleanly', async () => {
  const { client } = site;
  const { id, stages } = await client.submitExperiment({ dataset: 'shop', config: config(10_000) });
  const stream = openEvents(`/experiments/${id}`).then(eventsOf);
  const trained = (attempt, epochs) =>
    until('an epoch', async () => {
      const job = await client.getJob(stages[2]!.id);
      return job.attempt === attempt && job.progress && job.curve.length > epochs && job;
    });

  const first = await trained(1, 0);
  expect(await client.listWorkers()).toMatchObject([{ name: first.worker, job: { id: first.id } }]);
  const metrics = await (await fetch(`${site.url}/metrics`)).text();
  expect(metrics).toContain('forewarn_jobs{status="running"} 1\n');
  expect(metrics).toContain('route="/api/v1/jobs/:id",status="200"');

  expect(await site.forewarn(`cancel ${id}`)).toMatchObject({ code: 0 });
  const events = await stream;
  expect(events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['job', 'epoch', 'progress', 'end']),
  );
  const cancelled = await client.getJob(first.id);
  await client.retryExperiment(id);
  const { curve, logs } = await trained(2, cancelled.curve.length);
  expect(logs.at(-1)!.message).toMatch(/attempt 2 began .* from a checkpoint/);
  expect(curve.map(({ epoch }) => epoch)).toEqual(curve.map((_, i) => i + 1));

  const open = await openEvents(`/experiments/${id}`);
  expect(new Set(await site.stop())).toEqual(new Set([0]));
  expect((await eventsOf(open)).map(({ type }) => type)).not.toContain('end');
});

test('a stand-alone worker says what it needs', async () => {
  expect(await runCli('worker', { env: {} })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/needs the DATABASE_URL and FOREWARN_ARTIFACTS/),
  });
});
