import { formatTime } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { expect, test } from 'vitest';
import { estimate } from '../src/figures.ts';
import { detailsOf, figuresOf, outcomesOf } from '../src/index.ts';

const protocol = { horizonSeconds: 600, strideSeconds: 5 };

/** A case of 1,200 s whose fault begins at 840 s, which leaves 0.2 healthy hours after the warm-up. */
function replayed(failureSeconds, stateAt, suspects, until = 1200) {
  const predictions = Array.from({ length: until / 5 + 1 }, (_, i) => ({
    time: formatTime(5 * i),
    state: stateAt(5 * i),
    risk: stateAt(5 * i) === 'critical' ? 0.9 : 0.1,
    ranking: suspects.map((service) => ({ service, score: 1 })),
  }));
  const incident = {
    startSeconds: 840,
    healthyUntilSeconds: 840,
    failureSeconds,
    firstViolationSeconds: failureSeconds && failureSeconds - 45,
    service: 'a',
  };
  return { fromSeconds: 0, toSeconds: 1200, services: 10, incident, predictions };
}

test('the figures of three cases, worked by hand', () => {
  const figures = figuresOf(
    [
      replayed(940, (t) => (t >= 890 ? 'critical' : t >= 860 ? 'warning' : 'ok'), ['a', 'b']),
      replayed(940, (t) => (t >= 940 ? 'critical' : 'ok'), ['b', 'a']),
      replayed(null, (t) => (t >= 200 && t <= 330 ? 'warning' : 'ok'), ['b']),
    ],
    protocol,
  );
  const windows = 3 * 144 + 2 * 20 + 73;
  expect(figures).toMatchObject({
    failing: 2,
    coverage: 1,
    healthyHours: expect.closeTo(0.6),
    warned: 0.5,
    medianLeadSeconds: 40,
    warnedBeforeFirstViolation: 0.5,
    falseAlarmsPerHour: expect.closeTo(2 / 0.6),
    falseAlarmsPerHourUpper95: expect.closeTo(6.296 / 0.6, 1),
    falseCriticalsPerHour: 0,
    hit1: 1 / 3,
    hit3: 2 / 3,
    mrr: 0.5,
    criticalOnFailing: 0.5,
    criticalOnHarmless: 0,
    baseRate: expect.closeTo(40 / windows, 6),
    riskAuprc: expect.closeTo(0.25 + (0.75 * 40) / windows, 6),
    windowPrecision: 1,
    windowRecall: 0.25,
    windowF1: 0.4,
    windowHit5: 1,
  });
  expect(figures.baseline).toMatchObject({
    warned: 1,
    medianLeadSeconds: 100,
    falseAlarmsPerHour: expect.closeTo(30),
    hit1: expect.closeTo(0.1),
    windowHit5: 0.5,
    riskAuprc: expect.closeTo(figures.baseRate, 6),
    windowRecall: 1,
    // The paper leaves out the 100 readings of each failing case from 340 s to the fault.
    windowPrecision: expect.closeTo(40 / (windows - 200), 6),
  });
});

test('a stale alarm warns of nothing', () => {
  const figures = figuresOf([replayed(940, () => 'critical', ['a'], 600)], protocol);
  expect(figures).toMatchObject({ warned: 0, hit1: 0, coverage: expect.closeTo(103 / 217) });
});

const caught = () => replayed(940, (t) => (t >= 860 ? 'critical' : 'ok'), ['a']);
const missed = () => replayed(940, () => 'ok', ['b']);

test('intervals hold the true share about 95 times in 100', () => {
  const random = randomLcg(1);
  const [hit, miss] = [caught(), missed()].map((c) => outcomesOf([c], protocol)[0]);
  const holding = range(200).filter(() => {
    const outcomes = range(50).map(() => (random() < 0.7 ? hit : miss));
    const [low, high] = estimate(['warned'], outcomes).intervals.warned;
    return low <= 0.7 && high >= 0.7;
  });
  expect(holding.length).toBeGreaterThan(180);
  expect(holding.length).toBeLessThan(199);
});

test('a perfect result on few cases is not a sure one', () => {
  const { intervals } = figuresOf(range(5).map(caught), protocol);
  expect(intervals).toMatchObject({
    warned: [0.478, 1],
    medianLeadSeconds: null,
    falseAlarmsPerHour: [0, 3.69],
    criticalOnHarmless: null,
  });
});

test('the details of three cases, worked by hand', () => {
  const cases = [caught(), caught(), missed()].map((c, i) => ({
    ...c,
    name: `case-${i}`,
    incident: { ...c.incident, fault: i ? 'cpu' : 'loss' },
  }));
  const details = detailsOf(cases, protocol);
  expect(details.byFault).toMatchObject([
    { name: 'cpu', cases: 2, scores: { warned: 0.5, hit1: 0.5 }, intervals: { warned: [0, 1] } },
    { name: 'loss', cases: 1, scores: { warned: 1, medianLeadSeconds: 80 } },
  ]);
  expect(details.byService).toMatchObject([{ name: 'a', failing: 3 }]);
  expect(details.cases.map((c) => [c.leadSeconds, c.rank])).toEqual([
    [80, 1],
    [80, 1],
    [0, null],
  ]);
  // Of 492 readings 60 are positive, and 32 of those have the high risk.
  expect(details.reliability).toMatchObject([
    { risk: 0.1, observed: 0.0609, readings: 460 },
    { risk: 0.9, observed: 1, readings: 32, interval: null },
  ]);
  expect(details.precisionRecall).toEqual([
    { risk: 0.9, precision: 1, recall: 0.533 },
    { risk: 0.1, precision: 0.122, recall: 1 },
  ]);
  const { riskBrier, baseline } = figuresOf(cases, protocol);
  expect(riskBrier).toBeCloseTo((464 * 0.01 + 28 * 0.81) / 492, 6);
  expect(baseline.riskBrier).toBeCloseTo((60 / 492) * (432 / 492), 6);
});

test('a fault of unknown outcome is ranked, but is neither harmless nor failing', () => {
  const cut = replayed(null, (t) => (t >= 860 ? 'critical' : 'ok'), ['a']);
  cut.incident.outcomeUnknown = true;
  expect(figuresOf([cut], protocol)).toMatchObject({
    failing: 0,
    criticalOnHarmless: null,
    hit1: 1,
    riskBrier: expect.closeTo(0.01, 6),
  });
  expect(outcomesOf([cut], protocol)[0].kind).toBe('unknown');
});
