import { randomUUID } from 'node:crypto';
import { ConflictError, gatePolicySchema, NotFoundError } from '@forewarn/contracts';
import { beginAttempt, endAttempt, requestTask } from '@forewarn/orchestration';
import { changeOnce, deleteDataset } from '@forewarn/store';
import { addEmptyDataset, testDatabase } from '@forewarn/test/database.ts';
import { expect, test } from 'vitest';
import {
  annotateVersion,
  deleteVersion,
  findVersions,
  getModel,
  getProduction,
  listHistory,
  listVersions,
  promote,
  registerExperiment,
  rollBack,
  setGate,
  TaskNeeded,
} from '../src/index.ts';

const { db } = await testDatabase();
await addEmptyDataset(db, 'shop');

async function experimentWith(graph, status = 'succeeded') {
  const claim = (stage, artifact) => ({
    reused: false,
    job: {
      create: {
        id: randomUUID(),
        stage,
        artifact,
        datasetArtifact: 'd',
        config: {},
        codeVersion: 'c',
      },
    },
  });
  const claims = { create: [claim('graph-fit', graph), claim('evaluate', randomUUID())] };
  const data = {
    status,
    datasetName: 'shop',
    datasetVersion: 1,
    config: {},
    metrics: {},
    createdBy: 'test',
    claims,
  };
  return (await db.experiment.create({ data })).id;
}

const register = (name, { experiment }) =>
  db.$transaction((tx) => registerExperiment(tx, name, experiment, 'ana'));
const undo = (name, request = {}) => db.$transaction((tx) => rollBack(tx, name, request, 'ana'));
const promoteGated = (name, request) =>
  db.$transaction((tx) => promote(tx, name, request, { actor: 'ana', codeVersion: 'c' }));
const promoteTo = (name, request) =>
  promoteGated(name, { force: true, reason: 'test', ...request });

async function modelWithVersions(count) {
  const name = randomUUID();
  const versions = await Promise.all(
    Array.from({ length: count }, async () =>
      register(name, { experiment: await experimentWith('g') }),
    ),
  );
  expect(new Set(versions.map(({ version }) => version)).size).toBe(count);
  return name;
}

test('graphs are numbered per model, and an equal graph keeps its number', async () => {
  const numbers = [];
  for (const graph of ['a', 'b', 'a']) {
    const { version, graphVersion } = await register('lineage', {
      experiment: await experimentWith(graph),
    });
    numbers.push([version, graphVersion]);
  }
  expect(numbers).toEqual([
    [1, 1],
    [2, 2],
    [3, 1],
  ]);
});

test('an experiment is one version of a model, however often it is registered', async () => {
  const [name, request] = [randomUUID(), { experiment: await experimentWith('g') }];
  const replies = await Promise.all([1, 2, 3].map(() => register(name, request)));
  expect(replies.map(({ version }) => version)).toEqual([1, 1, 1]);
  expect((await getModel(db, name)).latestVersion).toBe(1);
  expect(await register(`${name}-other`, request)).toMatchObject({ model: `${name}-other` });
  await db.$transaction((tx) => deleteVersion(tx, name, 1));
  expect((await register(name, request)).version).toBe(2);
});

test('only a succeeded experiment can be registered, and a refusal makes no model', async () => {
  await expect(
    register('never', { experiment: await experimentWith('g', 'running') }),
  ).rejects.toThrow(ConflictError);
  await expect(getModel(db, 'never')).rejects.toThrow(NotFoundError);
});

test('rollback pops a stack, and the history keeps every step', async () => {
  const name = await modelWithVersions(3);
  await expect(undo(name)).rejects.toThrow(/no earlier promotion/);
  await expect(promoteTo(name, { version: 4 })).rejects.toThrow(/no version 4/);
  for (const version of [1, 2, 3, 3]) await promoteTo(name, { version });
  await expect(undo(name, { expectedVersion: 2 })).rejects.toThrow(/has version 3 in production/);
  await expect(undo(name, { toVersion: 1 })).rejects.toThrow(/would put version 2 in production/);
  expect((await undo(name, { reason: 'noisy', toVersion: 2 })).productionVersion).toBe(2);
  expect((await undo(name, { reason: ' \t\u00a0\u200b' })).productionVersion).toBe(1);
  await expect(undo(name)).rejects.toThrow(/no earlier promotion.*keeps version 1/);

  const { items } = await listHistory(db, name, { limit: 10 });
  expect(items.map(({ action, version }) => `${action} ${version}`)).toEqual([
    'rollback 1',
    'rollback 2',
    'promote 3',
    'promote 2',
    'promote 1',
  ]);
  expect(items[0].reason).toBeNull();
  expect(items[1]).toMatchObject({ previousVersion: 3, actor: 'ana', reason: 'noisy' });
  await expect(db.promotion.deleteMany()).rejects.toThrow(/append-only/);
});

test('concurrent promotions that expect one version have one winner', async () => {
  const name = await modelWithVersions(5);
  const race = await Promise.allSettled(
    Array.from({ length: 50 }, (_, i) =>
      promoteTo(name, { version: 1 + (i % 5), expectedVersion: null }),
    ),
  );
  const losers = race.filter((entrant) => entrant.status === 'rejected');
  expect(losers.map((loser) => loser.reason.constructor)).toEqual(Array(49).fill(ConflictError));
  expect((await listHistory(db, name, { limit: 50 })).items).toHaveLength(1);
});

test('a rollback repeated under one key pops once', async () => {
  const name = await modelWithVersions(3);
  for (const version of [1, 2, 3]) await promoteTo(name, { version });
  const call = (request) =>
    changeOnce(db, { actor: 'ana', key: 'k', request }, (tx) => rollBack(tx, name, {}, 'ana'));
  const replies = await Promise.all([call({}), call({}), call({})]);
  expect(replies.map((reply) => reply.productionVersion)).toEqual([2, 2, 2]);
  await expect(call({ other: true })).rejects.toThrow(/different request/);
  expect((await getModel(db, name)).productionVersion).toBe(2);
});

/** Ends the gate job that promoting `version` waits for. */
async function endGateJob(name, version, outcome) {
  const needed = await promoteGated(name, { version }).catch((error) => error);
  expect(needed).toBeInstanceOf(TaskNeeded);
  const { id } = await db.$transaction((tx) => requestTask(tx, needed.request));
  await endAttempt(db, (await beginAttempt(db, id, 'w'))!, outcome);
}

function replayed(warned) {
  const figures = { warned: { production: 0.9, candidate: warned, loss: 0.9 - warned, noise: 0 } };
  const summary = { sources: ['labelled'], cases: 9, incidents: 8, healthyHours: 1, figures };
  return { kind: 'succeeded', artifact: 'a', summary };
}

test('a regression is refused unless forced, and the history keeps what the gate found', async () => {
  const name = await modelWithVersions(2);
  await promoteGated(name, { version: 1 });
  await endGateJob(name, 2, replayed(0.5));
  await expect(promoteGated(name, { version: 2 })).rejects.toThrow(/warned goes from 0.9 to 0.5/);
  expect((await getModel(db, name)).productionVersion).toBe(1);
  await promoteTo(name, { version: 2 });
  expect(await getProduction(db, name, undefined)).toMatchObject({
    version: 2,
    forced: true,
    comparison: { passed: false },
  });
});

test('a pass counts only against the version it was compared with, and a failed job is no pass', async () => {
  const name = await modelWithVersions(3);
  await promoteGated(name, { version: 1 });
  await endGateJob(name, 3, replayed(1));
  await promoteTo(name, { version: 2 });
  await endGateJob(name, 3, { kind: 'refused', cause: 'no such metric' });
  await expect(promoteGated(name, { version: 3 })).rejects.toThrow(/job failed.*no such metric/);
  await undo(name);
  expect((await promoteGated(name, { version: 3 })).productionVersion).toBe(3);
});

test('the history tells what was in production at any time', async () => {
  const name = await modelWithVersions(2);
  for (const [version, day] of [
    [1, 1],
    [2, 3],
  ])
    await db.promotion.create({
      data: {
        modelName: name,
        action: 'promote',
        version,
        actor: 'ana',
        at: new Date(Date.UTC(2025, 0, day)),
      },
    });
  const at = async (time) => (await getProduction(db, name, time)).version;
  await expect(at('2024-12-31T23:59:59Z')).rejects.toThrow(NotFoundError);
  expect(await at('2025-01-03T00:59:59+01:00')).toBe(1);
  expect(await at('2025-01-03T00:00:00Z')).toBe(2);
});

test('a version is never both deleted and promoted', async () => {
  const name = await modelWithVersions(1);
  const race = await Promise.allSettled([
    promoteTo(name, { version: 1 }),
    db.$transaction((tx) => deleteVersion(tx, name, 1)),
  ]);
  expect(race.map(({ status }) => status).toSorted()).toEqual(['fulfilled', 'rejected']);
});

const gateOn = (name, dataset) =>
  db.$transaction((tx) => setGate(tx, name, gatePolicySchema.parse({ dataset })));
const remove = (ref) => db.$transaction((tx) => deleteDataset(tx, ref));

test('the dataset version that a gate judges on cannot be deleted', async () => {
  const name = await modelWithVersions(1);
  for (let i = 0; i < 3; i++) await addEmptyDataset(db, 'kept');
  await gateOn(name, 'kept');
  for (const ref of ['kept', 'kept@3']) await expect(remove(ref)).rejects.toThrow(name);
  await remove('kept@1');
  await gateOn(name, 'kept@2');
  for (const ref of ['kept', 'kept@2']) await expect(remove(ref)).rejects.toThrow(name);
  await remove('kept@3');
  await gateOn(name, null);
  await remove('kept');
});

test('a dataset is never both deleted and named by a gate', async () => {
  const name = await modelWithVersions(1);
  for (let round = 0; round < 10; round++) {
    await addEmptyDataset(db, `raced-${round}`);
    const race = await Promise.allSettled([
      gateOn(name, `raced-${round}`),
      remove(`raced-${round}`),
    ]);
    expect(race.map(({ status }) => status).toSorted()).toEqual(['fulfilled', 'rejected']);
  }
});

test('a version is found by its tags, its experiment and its file', async () => {
  const name = await modelWithVersions(2);
  const annotate = (request) => db.$transaction((tx) => annotateVersion(tx, name, 1, request));
  await annotate({ addTags: ['canary', 'old'], note: 'first' });
  const first = await annotate({ removeTags: ['old'] });
  expect(first).toMatchObject({ tags: ['canary'], note: 'first' });
  await expect(annotate({ addTags: [...'abcdefghijklmnopqrst'] })).rejects.toThrow(/limit is 20/);
  expect((await listVersions(db, name, { limit: 9, tags: ['canary'] })).items).toEqual([first]);
  expect(await findVersions(db, { experiment: first.experiment! })).toEqual([first]);
  expect(await findVersions(db, { artifact: first.artifact })).toEqual([first]);
});
