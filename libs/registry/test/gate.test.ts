import { comparisonSchema, gatePolicySchema } from '@forewarn/contracts';
import { mapPair, pairedScores, pairedSensitivity } from '@forewarn/evaluation';
import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { readComparison } from '../src/gate.ts';
import { diffEdges, judge } from '../src/index.ts';
import { fromStoredGate, toStoredGate } from '../src/stored-gate.ts';

const windows = (risk) => [
  { positive: false, retained: true, risk: 0.1, critical: false },
  { positive: true, retained: true, risk, critical: true },
];
const failing = (i) => ({
  kind: 'failing',
  hasRisk: true,
  healthyHours: 0.5,
  falseAlarms: 0,
  falseCriticals: 0,
  leadSeconds: 40 + 10 * i,
  critical: true,
  rank: 1,
  windows: windows(0.9),
});
const healthy = (i) => ({ ...failing(i), kind: 'healthy', rank: undefined, windows: [] });

/** `change` gives what differs in the candidate's outcome of a case. */
function replayOf(production, change, planted = null): any {
  const candidate = production.map((outcome, i) => ({ ...outcome, ...change(outcome, i) }));
  return {
    cases: production.length,
    incidents: production.filter((o) => o.kind === 'failing').length,
    figures: pairedScores({ candidate, production }),
    planted,
  };
}

function expectRefusals(replay, refusals, policy = {}) {
  expect(judge(replay, gatePolicySchema.parse(policy))).toMatchObject({
    passed: refusals.length === 0,
    refusals: refusals.map((refusal) => expect.stringMatching(refusal)),
  });
}

const same = () => ({});
const later = (seconds) => (o) => ({ leadSeconds: o.leadSeconds - seconds });
const inFirst = (count, change) => (_, i) => i < count && change;
const miss = { rank: 2 };

test.each([
  ['an equal version', 30, same, []],
  ['a better version', 30, later(-20), []],
  ['a loss of exactly the tolerance', 30, later(5), []],
  ['warnings 20 s later', 30, later(20), [/^it warns later .*185 to 165/]],
  ['warnings 20 s later in all of three', 3, later(20), [/^it warns later/]],
  ['warnings now earlier, now later', 9, (o, i) => later(i % 2 ? -15 : 15)(o), []],
  ['one wrong service in ten', 10, inFirst(1, miss), []],
  ['one wrong service in five', 5, inFirst(1, miss), []],
  ['two wrong services in five', 5, inFirst(2, miss), [/wrong service.*1 to 0.6/]],
  ['five wrong services in fifty', 50, inFirst(5, miss), [/wrong service/]],
  ['a deaf version on one incident', 1, () => ({ leadSeconds: 0 }), [/fewer failures/, /later/]],
  ['a worse risk', 10, () => ({ windows: windows(0.05) }), [/riskAuprc/, /riskBrier/]],
  ['no risk', 10, () => ({ hasRisk: false }), [/gives no risk/, /gives no risk/]],
  ['no criticals', 10, () => ({ critical: false }), [/critical before fewer/]],
  ['one false alarm', 1, () => ({ falseAlarms: 1 }), []],
  ['a false alarm in each case', 10, () => ({ falseAlarms: 1 }), [/more false alarms/]],
  ['an alarm all through one case', 6, inFirst(1, { falseAlarms: 15 }), [/more false alarms/]],
] as any)('the default gate judges %s', (_name, incidents, change, refusals) => {
  expectRefusals(replayOf(range(incidents).map(failing), change), refusals);
});

test('noise does not excuse warning of nothing', () => {
  const production = range(5).map((i) => ({ ...failing(i), leadSeconds: i ? 0 : 60 }));
  expectRefusals(
    replayOf(production, () => ({ leadSeconds: 0 })),
    [/warned goes from 0.2 to 0,/],
  );
});

test('settings say what is compared, and how many incidents it takes', () => {
  const replay = replayOf(range(4).map(failing), later(20));
  expectRefusals(replay, [], { tolerances: { medianLeadSeconds: 20 } });
  expectRefusals(replay, [/needs 5 .* has 4/], { minIncidents: 5, tolerances: { hit1: 0 } });
  expectRefusals(replay, [/none of criticalOnHarmless/], { tolerances: { criticalOnHarmless: 0 } });
});

/** Each version warns of the planted faults from the size at this index, after this delay. */
function plantedWith(versions) {
  const plantings: any = range(8).map(() => ({ kind: 'latency' }));
  const delays = mapPair(versions, ([least, delay]: any) =>
    plantings.map(() => range(6).map((size) => (size >= least ? delay : null))),
  );
  const warned = delays.candidate.flat().filter((delay) => delay !== null).length;
  const figures = pairedSensitivity(plantings, delays, { warmUpSeconds: 0, strideSeconds: 5 });
  return { tried: 48, warned, figures };
}

test.each([
  ['an equal version', [1, 10], [1, 10], []],
  ['one that needs the next size', [1, 10], [2, 15], []],
  ['a less sensitive one', [1, 10], [4, 10], [/in latency: it warns from 10x, .* from 2x/]],
  ['a slower one', [1, 10], [1, 30], [/warns later of planted faults/]],
  ['a deaf one', [5, 10], [6, 10], [/none of 48 faults/]],
  ['a deaf one after a deaf one', [6, 10], [6, 10], [/none of 48 faults/]],
])('with no incidents, the default gate judges %s', (_name, production, candidate, refusals) => {
  const planted = plantedWith({ production, candidate });
  expectRefusals(replayOf(range(3).map(healthy), same, planted), refusals);
});

test('with no incident and no time to plant a fault in, nothing passes', () => {
  const planted = { neededSeconds: 235, tried: 0, warned: 0, figures: [] };
  expectRefusals(replayOf([healthy(0)], same, planted), [/no 235 s of quiet/]);
});

test("stored settings gain the default's figures, and keep what their user chose", () => {
  const defaults = gatePolicySchema.parse({});
  const alarms = { falseAlarmsPerHour: 0.5, falseCriticalsPerHour: 0.1 };
  const tolerances = { warned: 0.05, hit1: 0.05, ...alarms };
  expect(fromStoredGate(null)).toEqual(defaults);
  expect(fromStoredGate({ dataset: null, minIncidents: 5, tolerances })).toEqual(defaults);
  const chosen = { dataset: 'kept', minIncidents: 9, tolerances: { warned: 0.2, ...alarms } };
  expect(fromStoredGate(chosen)).toEqual({
    ...chosen,
    tolerances: { ...defaults.tolerances, warned: 0.2, hit1: undefined },
  });
  expect(fromStoredGate({ minIncidents: 0, tolerances: alarms }).tolerances.warned).toBe(0.05);
  expect(fromStoredGate(toStoredGate(chosen))).toEqual(chosen);
});

test('a comparison from before noise and planted faults were measured still opens', () => {
  const row = { name: 'warned', candidate: 1, production: 1, tolerance: 0.05, verdict: 'passed' };
  const versions = { candidateVersion: 2, productionVersion: 1 };
  const cases = { dataset: 'shop@1', job: null, cases: 9, incidents: 8 };
  const stored = { passed: true, refusals: [], ...versions, ...cases, figures: [row] };
  expect(comparisonSchema.parse(readComparison(stored))).toEqual({
    ...stored,
    datasets: ['shop@1'],
    healthyHours: null,
    figures: [{ ...row, noise: null }],
    planted: [],
  });
});

test('a diff of edges tells directions, weights and sources apart', () => {
  const edge = ([from, to], weight = 1, source = 'correlation'): any => ({
    from,
    to,
    weight,
    source,
  });
  const before = [edge('ab'), edge('bc'), edge('cd', 0.5), edge('de')];
  const after = [edge('ba'), edge('bc'), edge('cd', 0.7), edge('de', 1, 'dependency')];
  expect(diffEdges(before, after)).toEqual({
    added: [edge('ba')],
    removed: [edge('ab')],
    changed: [
      { ...after[2], was: { weight: 0.5, source: 'correlation' } },
      { ...after[3], was: { weight: 1, source: 'correlation' } },
    ],
  });
});
