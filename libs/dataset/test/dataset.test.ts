import { resolveConfig } from '@forewarn/contracts';
import { formatTime } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { describe, expect, test } from 'vitest';
import { failsWithin, inspectDataset, labelDataset, readDatasetFiles } from '../src/index.ts';
import { capCases, splitCases } from '../src/split.ts';

const T = 1_700_000_000;
const calm = { web_latency: () => 0.1, web_workload: () => 100, db_cpu: () => 10 };
let files = 0;

/** Columns are functions of the seconds since the case began. No two files are the same. */
function metrics(columns = {}, seconds = 600) {
  const all = {
    ...calm,
    db_mem: (
      (n) => () =>
        n
    )(++files),
    ...columns,
  };
  const rows = Array.from({ length: seconds }, (_, t) => [
    T + t,
    ...Object.values(all).map((f) => f(t)),
  ]);
  return [['time', ...Object.keys(all)], ...rows].join('\n');
}
const from = (start, before, after) => (t) => (t < start ? before : after);

async function load(content, settings = {}) {
  const config = resolveConfig(settings);
  return labelDataset(await readDatasetFiles(folderWith(content), config), config);
}
async function incidentOf(columns, row, settings = {}, seconds = 600) {
  const incidents = `case,start,failure,end,service,fault\na,${row}`;
  return (
    await load({ 'a/metrics.csv': metrics(columns, seconds), 'incidents.csv': incidents }, settings)
  ).cases[0].incident;
}

describe('the failure time', () => {
  const slow = { web_latency: from(330, 0.1, 0.3) };
  const training = { objective: 'failures' };
  const flapping = (pattern) => ({
    web_latency: (t) => (pattern[Math.floor((t - 300) / 15)] === 'x' ? 1 : 0.1),
  });
  test.each([
    ['ends the third bad sample', slow, {}, 375, 'rule'],
    ['allows one good sample in four', flapping('.x.xx'), {}, 375, 'rule'],
    ['needs three in four', flapping('xx..x.x..xx'), {}, null, null],
    ['needs 1.5 times the usual latency', { web_latency: from(300, 0.1, 0.14) }, {}, null, null],
    ['takes errors as a share of requests', { web_error: from(300, '', 6) }, {}, 345, 'rule'],
    ['needs more than 5% of them', { web_error: from(300, 0, 4) }, {}, null, null],
    [
      'follows a stated SLO',
      { web_latency: (t) => t / 1000 },
      { slo: { latency: 0.45 } },
      495,
      'slo',
    ],
    ['is harmless within that SLO', slow, { slo: { latency: 0.5 } }, null, null],
    ['can be left to the labels', slow, { failureFrom: 'labels' }, null, null],
    ['can be the start', slow, { failureFrom: 'start' }, 300, 'start'],
  ])('%s', async (_, columns, labels, failure, failureFrom) => {
    expect(await incidentOf(columns, `${T + 300},,,db`, { labels, training })).toMatchObject({
      failureSeconds: failure && T + failure,
      failureFrom,
    });
  });

  test('in the labels overrides the rule', async () => {
    expect(await incidentOf(slow, `${T + 300},${formatTime(T + 400)}`)).toMatchObject({
      failureSeconds: T + 400,
      failureFrom: 'labels',
      service: null,
    });
  });
});

describe('the outcome of a fault', () => {
  const slow = (start) => ({ web_latency: from(start, 0.1, 0.3) });
  const gap = (first, last, ...names) =>
    Object.fromEntries(names.map((n) => [n, (t) => (t >= first && t < last ? '' : calm[n]())]));
  const silent = (first, last) => gap(first, last, 'web_latency', 'web_workload');
  test.each([
    ['is unknown if the entry service is silent for a while', silent(305, 500), '', 600, true],
    ['is unknown then, even with a recovery', silent(305, 500), T + 550, 600, true],
    ['is unknown if it stays silent while others report', silent(450, 600), '', 600, true],
    ['is unknown if only its latency is missing', gap(305, 500, 'web_latency'), '', 600, true],
    ['is known after a gap too short for a failure', silent(330, 360), '', 600, undefined],
    ['is known if the gap follows its recovery', silent(450, 550), T + 420, 600, undefined],
    ['is unknown 11 s after its start', {}, '', 311, true],
    ['is unknown just as users begin to feel it', slow(400), '', 410, true],
    ['is unknown one sample short of a failure', slow(900), '', 930, true],
    ['is known after a lone bad sample, long after the start', slow(900), '', 910, undefined],
    ['is known once the rule has had its samples', {}, '', 360, undefined],
    ['is known if it was recorded up to its recovery', {}, T + 320, 600, undefined],
    ['is unknown if the recording ends before its recovery', {}, T + 500, 320, true],
  ])('%s', async (_, columns, end, seconds, unknown) => {
    const incident = await incidentOf(columns, `${T + 300},,${end},db`, {}, seconds);
    expect([incident.failureSeconds, incident.outcomeUnknown]).toEqual([null, unknown]);
  });

  test('that is unknown is reported, and labels only the healthy windows', async () => {
    const content = { 'a/metrics.csv': metrics({}, 311), 'a/inject_time.txt': `${T + 300}` };
    const report = await inspectDataset(folderWith(content), resolveConfig());
    expect(report.cases[0].incident).toMatchObject({ failure: null, outcomeUnknown: true });
    expect(report.notes).toEqual([{ text: expect.stringMatching(/is unknown/), cases: ['a'] }]);
    const { incident } = (await load(content)).cases[0];
    expect([290, 305].map((t) => failsWithin(600, T + t, incident))).toEqual([false, undefined]);
  });
});

test.each([
  [200, 300, /ends 101 s before the incident\. If its files are cut short/],
  [7200, 7300, /ends 101 s before the incident/],
  [600, 10 * 86_400, /ends \d+ s before the incident/],
  [600, -100, /begins 100 s after the incident/],
])(
  '%i s of telemetry with a fault at %i s is not blamed on time zones',
  async (rows, at, cause) => {
    const { message } = await incidentOf({}, `${T + at}`, {}, rows).catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).not.toMatch(/zone/);
  },
);

test('a file that is cut before its fault has its short row named', () =>
  expect(
    load({ 'a/metrics.csv': metrics({}, 250).slice(0, -9), 'a/inject_time.txt': `${T + 300}` }),
  ).rejects.toThrow(/ends 52 s before the incident.*\n.*metrics.csv, row 251: .*cut short/));

test('every broken file is named at once', async () => {
  const { message } = await load({
    'incidents.csv': `case,start\nx,${T}\ny,${T}\nshort,${T + 700}`,
    'dependencies.csv': 'a,b',
    'bad/metrics.csv': 'x',
    'empty-label/metrics.csv': metrics(),
    'empty-label/inject_time.txt': '',
    'short/metrics.csv': metrics(),
    'worse/metrics.csv': '',
  }).catch((error) => error);
  expect(message.split('\n')).toEqual(
    [/"x"/, /"y"/, /inject_time/, /dependencies/, /bad.metrics/, /worse.metrics/, /"short"/].map(
      (pattern) => expect.stringMatching(pattern),
    ),
  );
});

describe('an incident known only by its failure', () => {
  test('starts where its service left the usual range, and some time before is not healthy', async () => {
    const incident = await incidentOf({ db_cpu: from(2700, 10, 50) }, `,${T + 3000},,db`, {}, 3100);
    expect(incident).toMatchObject({
      startSeconds: T + 2700,
      startEstimated: true,
      healthyUntilSeconds: T + 2400,
    });
  });
  test('with no sign at all, has no healthy time within the horizon', async () => {
    const incident = await incidentOf({}, `,${T + 3000}`, {}, 3100);
    expect(incident.healthyUntilSeconds).toBeLessThanOrEqual(T + 2400);
  });
});

test("RCAEval's folders give the service and the fault, and a copy of a case is skipped", async () => {
  const [first, inject] = [metrics({ user_db_cpu: () => 1 }), `${T + 300}\n`];
  const dir = folderWith({
    'user_db_cpu/1/data.csv': first,
    'user_db_cpu/1/inject_time.txt': inject,
    'user_db_cpu/multi-source-data/metrics.csv': first,
    'user_db_cpu/multi-source-data/inject_time.txt': inject,
    'db_f3_1/2/data.csv': metrics(),
    'db_f3_1/2/inject_time.txt': inject,
    're1ob_web_loss_1/metrics.csv': metrics(),
    're1ob_web_loss_1/inject_time.txt': inject,
    'quiet/metrics.csv': metrics(),
  });
  const report = await inspectDataset(dir, resolveConfig());
  expect(report.cases.map((c) => `${c.name} ${c.incident?.service} ${c.incident?.fault}`)).toEqual([
    'db_f3_1/2 db f3',
    'quiet undefined undefined',
    're1ob_web_loss_1 web loss',
    'user_db_cpu/1 user_db cpu',
  ]);
  expect(report.skipped).toEqual([
    { case: 'user_db_cpu/multi-source-data', reason: 'it repeats the telemetry of user_db_cpu/1' },
  ]);
  expect(report.notes).toContainEqual({
    text: 'taken to be healthy: unlike other cases, it has no inject_time.txt',
    cases: ['quiet'],
  });
  expect(report.trainable).toEqual({
    ok: false,
    reason: expect.stringContaining('at least 5 incidents, and this dataset has 3'),
  });
});

test('a long recording is cut into cases that share no row', async () => {
  const { cases } = await load({
    'metrics.csv': metrics({}, 3000),
    'Incidents.CSV': `Start;End;Service\n${T + 1500};${T + 1800};DB\n${T + 500};${T + 700};web`,
  });
  expect(
    cases.map((c) => [c.recording.times[0] - T, c.recording.times.at(-1) - T, c.incident?.service]),
  ).toEqual([
    [0, 700, 'web'],
    [900, 1800, 'db'],
    [2100, 2999, undefined],
  ]);
});

test.each([
  ['by name', {}, undefined, { services: ['web'], from: 'name' }],
  [
    'as the root of the calls',
    { shop_latency: () => 1 },
    'shop,web',
    { services: ['shop'], from: 'graph' },
  ],
  ['not by a guess', { 'pay-gateway_latency': () => 1 }, undefined, { services: [], from: 'none' }],
])('the entry service is found %s', async (_, columns, call, entry) => {
  const calls = call && { 'dependencies.csv': `caller,callee\n${call}` };
  expect((await load({ 'a/metrics.csv': metrics(columns), ...calls })).entry).toEqual(entry);
});

test.each([
  [
    `case,start,service\na,${T + 300},cart`,
    /row 2 names the service "cart", which has no telemetry.*db, web/,
  ],
  [`case,start\nb,${T + 300}`, /there is no case "b"/],
  [`case,start\na,${T + 7500}`, /outside case "a", which runs from .* time zones/],
  [`case,start,failure\na,${T + 300},${T + 200}`, /out of order/],
  [`case,start,service\na,,db`, /give a start or a failure/],
  [`case,start,end\na,${T + 200},${T + 400}\na,${T + 300},`, /row 3 overlaps .* row 2/],
  [`case,start,failure_time\na,${T + 200},${T + 400}`, /"failure_time" but none named "failure"/],
  [`case,when\na,${T}`, /no start or failure column/],
])('incidents.csv %j is refused', (incidents, message) =>
  expect(load({ 'a/metrics.csv': metrics(), 'incidents.csv': incidents })).rejects.toThrow(message),
);

test('a folder with no cases is refused', () =>
  expect(load({ 'notes.txt': '' })).rejects.toThrow(/has no cases/));

describe('the split', () => {
  const { split } = resolveConfig();
  const cases = (count) =>
    Array.from({ length: count }, (_, i) => ({ name: `case-${i}`, hasIncident: true }));

  test('keeps each role as the dataset grows, and follows split.seed', () => {
    const roles = splitCases(cases(2000), split);
    expect(roles.slice(0, 60)).toEqual(splitCases(cases(60), split));
    expect(roles.filter((r) => r.role === 'test').length / 2000).toBeCloseTo(split.test, 1);
    expect(splitCases(cases(2000), { ...split, seed: 8 })).not.toEqual(roles);
  });

  test('cross-validates a small dataset, with incidents in every fold', () => {
    const roles = splitCases([...cases(6), { name: 'quiet', hasIncident: false }], split);
    expect(roles.every((r) => r.role === 'crossValidation')).toBe(true);
    expect(
      roles
        .slice(0, 6)
        .map((r) => r.fold)
        .toSorted(),
    ).toEqual([0, 0, 1, 1, 2, 2]);
  });
});

test('a cap on cases keeps the share of each role, and the few incidents among many healthy cases', () => {
  const { split } = resolveConfig({ preset: 'paper', split: { maxCases: 30 } });
  const cases = Array.from({ length: 1006 }, (_, i) => ({ name: `${i}`, incident: i < 6 || null }));
  const kept = capCases(cases, split);
  expect(kept.filter((c) => c.incident)).toHaveLength(6);
  const healthy = kept.filter((c) => !c.incident).map(({ name }) => ({ name, hasIncident: true }));
  expect(healthy).toHaveLength(30);
  expect(splitCases(healthy, split).filter(({ role }) => role === 'test')).toHaveLength(9);
});
