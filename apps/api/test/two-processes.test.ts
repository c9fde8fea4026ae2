// Two API processes and a worker, on the Postgres and the Redis that DATABASE_URL and REDIS_URL name.
import { Deployment, until } from '@forewarn/servers/deployment.ts';
import { testDeployment } from '@forewarn/test/deployment.ts';
import { afterAll, describe, expect, test } from 'vitest';

const config = (epochs) => ({
  training: { epochs, windowsPerEpoch: 64 },
  network: { hidden: 4 },
  split: { folds: 2 },
});

async function startBoth() {
  const first = await testDeployment();
  const second = new Deployment(first.outside);
  Object.assign(second, { token: first.token });
  Object.assign(second.env, {
    FOREWARN_TOKEN: first.token,
    FOREWARN_ARTIFACTS: first.env.FOREWARN_ARTIFACTS,
  });
  afterAll(() => second.close());
  await Promise.all([second.startServer(0), first.addShop()]);
  return [first, second];
}

const isScaledOut = Boolean(process.env.DATABASE_URL && process.env.REDIS_URL);
const [first, second] = isScaledOut ? await startBoth() : [];

/** Makes a call eight times at once, half of them to each process. */
const race = (call) =>
  Promise.allSettled(
    Array.from({ length: 8 }, (_, i) => call(i % 2 ? first : second, i)),
  ) as Promise<any[]>;
const outcomes = (results) =>
  results.map(({ reason }) => reason?.problem.status ?? 'won').toSorted();
const ONE_WINNER = [...Array(7).fill(409), 'won'];

describe.runIf(isScaledOut)('across two API processes', () => {
  test('one Idempotency-Key makes one experiment, and no tag is lost', async () => {
    const replies = await race(async ({ url, token }) => {
      const response = await fetch(`${url}/api/v1/experiments`, {
        method: 'POST',
        headers: { Authorization: `Bearer ${token}`, 'Idempotency-Key': 'once' },
        body: JSON.stringify({ dataset: 'shop', config: config(1) }),
      });
      return (await response.json()).id;
    });
    const [{ id }, ...others] = await second.client.listExperiments();
    expect([others, replies.map(({ value }) => value)]).toEqual([[], Array(8).fill(id)]);

    await race(({ client }, i) => client.annotateExperiment(id, { addTags: [`tag ${i}`] }));
    expect((await first.client.getExperiment(id)).tags).toHaveLength(8);
  });

  test('a registration, a promotion and a rollback each happen once', async () => {
    const [{ id }] = await first.client.listExperiments();
    await until(
      'the experiment',
      async () => (await first.client.getExperiment(id)).finishedAt ?? false,
    );
    const registered = await race(({ client }) =>
      client.registerVersion('shop', { experiment: id }),
    );
    expect(registered.map(({ value }) => value.version)).toEqual(Array(8).fill(1));
    await second.client.importVersion(
      'shop',
      await first.client.downloadArtifact(registered[0].value.artifact),
    );
    await first.client.promote('shop', { version: 1 });

    const promotion = { version: 2, expectedVersion: 1, force: true, reason: 'a race' };
    expect(outcomes(await race(({ client }) => client.promote('shop', promotion)))).toEqual(
      ONE_WINNER,
    );
    expect(
      outcomes(await race(({ client }) => client.rollBack('shop', { expectedVersion: 2 }))),
    ).toEqual(ONE_WINNER);
    expect((await second.client.listHistory('shop')).map(({ version }) => version)).toEqual([
      1, 2, 1,
    ]);
  });

  test('a sweep ends through the other when its own process and its worker are killed', async () => {
    const rates = [0.01, 0.02, 0.03];
    const { id } = await first.client.submitSweep({
      dataset: 'shop',
      method: 'grid',
      maxConcurrent: 1,
      config: config(4),
      parameters: { 'training.learningRate': { values: rates } },
    });
    await until('a trial', async () => (await second.client.getSweep(id)).counts.queued === 0);
    await first.stop('SIGKILL');
    expect((await second.client.getSweep(id)).status).toBe('running');

    await second.startWorker();
    await until('the sweep', async () => (await second.client.getSweep(id)).finishedAt ?? false);
    const runs = await second.client.listExperiments({ sweep: id, order: 'asc' });
    expect(runs.map((run) => [run.config.training.learningRate, run.status])).toEqual(
      rates.map((rate) => [rate, 'succeeded']),
    );
  });
});
