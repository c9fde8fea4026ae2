// The shipped starter on a small made-up shop: telemetry in, predictions out.
import { deserialize, serialize } from 'node:v8';
import { isAlarm } from '@forewarn/contracts';
import { rowsOf, toTimeline, withReleases } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { randomBinomial, randomLcg, randomNormal } from 'd3-random';
import { describe, expect, test } from 'vitest';
import {
  acceptAsNormal,
  atStep,
  forNewSystem,
  initialStreamState,
  loadScorer,
  parseModelFile,
  starterFile,
  withSettings,
} from '../src/index.ts';

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const T0 = Date.UTC(2025, 2, 3) / 1000;
/** Each change begins here. */
const START = 40 * MINUTE;
const file = await starterFile();
const starter = parseModelFile(file);
const CALLS = [
  { caller: 'gateway', callee: 'cart' },
  { caller: 'gateway', callee: 'search' },
  { caller: 'cart', callee: 'stock' },
];
const SERVICES = ['gateway', 'cart', 'search', 'stock'];
const USUAL = { cpu: 12, mem: 3e8, workload: 40, error: 0, 'latency-90': 0.08 };

/** `change(service, kind, value, age)` gives a sample's value, where `age` counts from START. */
function shop(
  seconds,
  stepSeconds,
  change = (_s, _k, value, _age) => value,
  kinds = USUAL as object,
) {
  const noise = randomNormal.source(randomLcg(0.3))(0, 0.04);
  const times = Float64Array.from(range(T0, T0 + seconds, stepSeconds));
  const series = SERVICES.flatMap((service) =>
    Object.entries(kinds).map(([kind, usual]) => ({
      service,
      modality: 'metrics' as const,
      kind,
      values: Float32Array.from(times, (time) =>
        change(
          service,
          kind,
          usual * Math.exp(noise() / (kind.startsWith('mem') ? 8 : 1)),
          time - T0 - START,
        ),
      ),
    })),
  );
  return { times, stepSeconds, series };
}

/** From START on, multiplies these services' series of a kind by `factorAt(age)`. */
const scaling = (services, pattern, factorAt) => (service, kind, value, age) =>
  age >= 0 && services.includes(service) && pattern.test(kind) ? value * factorAt(age) : value;

const scorerFor = (recording, { calls = CALLS, model = starter } = {}) =>
  loadScorer(
    forNewSystem(atStep(model, recording.stepSeconds), recording, { entryServices: [], calls }),
  );

async function score(recording, options = {}) {
  const scorer = await scorerFor(recording, options);
  const predictions = [...scorer.score('shop', recording)];
  scorer.dispose();
  return predictions.map((p) => ({ ...p, age: Date.parse(p.time) / 1000 - T0 - START }));
}

const alarmsOf = (predictions) => predictions.filter((p) => isAlarm(p.state));
const suspectsOf = (predictions) => [
  ...new Set(alarmsOf(predictions).map((p) => p.ranking[0].service)),
];
const firstPage = (predictions) => predictions.find((p) => p.state === 'critical');
const slowdown = scaling(['stock', 'cart', 'gateway'], /latency/, () => 10);

test('the file is under 1 MB', () => expect(file.length).toBeLessThan(1e6));

describe.each([5, 60, 300])('at a step of %i s', (step) => {
  test('it decides from its tenth row, and pages for the deepest slow service', async () => {
    const predictions = await score(shop(START + 6 * Math.max(step, 30), step, slowdown));
    expect(predictions[9].state).not.toBe('unknown');
    expect(alarmsOf(predictions)[0].age).toBeGreaterThanOrEqual(0);
    expect(predictions.at(-1).state).toBe('critical');
    expect(predictions.at(-1).ranking[0].service).toBe('stock');
  });

  test("it warns of one service's only latency staying six times as high, though no caller feels it", async () => {
    const lone = scaling(['search'], /latency/, () => 6);
    const predictions = await score(shop(START + 4 * Math.max(step, 60), step, lone));
    expect(predictions.at(-1).state).toBe('warning');
    expect(suspectsOf(predictions)).toEqual(['search']);
  });
});

test('errors at a quiet entry service that go from 2% to 10% warn until they end', async () => {
  const failed = randomBinomial.source(randomLcg(0.7));
  const change = (service, kind, value, age) => {
    if (kind !== 'error' || service !== 'gateway') return value;
    return failed(240, age >= 0 && age < 20 * MINUTE ? 0.1 : 0.02)() / 60;
  };
  const predictions = await score(shop(2 * HOUR, 60, change, { ...USUAL, workload: 4 }));
  const ages = alarmsOf(predictions).map((p) => p.age / MINUTE);
  expect(ages).toEqual(expect.arrayContaining(range(4, 20)));
  expect(ages.filter((age) => age < 0 || age > 25)).toEqual([]);
  expect(suspectsOf(predictions)).toEqual(['gateway']);
});

test('units change nothing', async () => {
  const other = { ...USUAL, cpu: 0.12, mem: 300, 'latency-90': 80 };
  const [one, two] = [
    await score(shop(HOUR, 60, slowdown)),
    await score(shop(HOUR, 60, slowdown, other)),
  ];
  expect(two.map((p) => p.state)).toEqual(one.map((p) => p.state));
  expect(suspectsOf(two)).toEqual(['stock']);
});

test('with no calls, no entry service and no known kind, it warns and ranks, and does not page', async () => {
  const change = (service, _kind, value, age) =>
    service === 'search' && age > 2 * HOUR ? value / 8 : value;
  const predictions = await score(shop(3 * HOUR, 60, change, { a: 5, b: 900, c: 0.2 }), {
    calls: [],
  });
  expect(alarmsOf(predictions)[0].age).toBeGreaterThan(2 * HOUR);
  expect(suspectsOf(predictions)).toEqual(['search']);
  expect(firstPage(predictions)).toBeUndefined();
});

test('a spike in metrics that are scraped each minute is one sample, however often a finer grid repeats it', async () => {
  const spiking = shop(
    HOUR,
    60,
    scaling(['search'], /cpu/, (age) => (age === 0 ? 30 : 1)),
  );
  const timeline = toTimeline(spiking, 5);
  const times = Float64Array.from(range(timeline.length), (row) => timeline.startSeconds + 5 * row);
  const predictions = await score({ times, stepSeconds: 5, series: timeline.series });
  expect(predictions.at(-1).state).toBe('ok');
  expect(alarmsOf(predictions)).toEqual([]);
});

test('a saved state goes on as an unbroken run does', async () => {
  const recording = shop(2 * HOUR, 60, slowdown);
  const scorer = await scorerFor(recording);
  const rows = [...rowsOf(toTimeline(recording, 60))];
  const whole = [...scorer.step(initialStreamState(), rows)];
  let state = initialStreamState();
  const pieces = range(0, rows.length, 7).flatMap((from) => {
    state = deserialize(serialize(state));
    return [...scorer.step(state, rows.slice(from, from + 7))];
  });
  scorer.dispose();
  expect(pieces).toEqual(whole);
});

describe('slow faults', () => {
  test('creeping latency is named before it has tripled, and stays an alarm when it levels off', async () => {
    const creep = scaling(
      ['search', 'gateway'],
      /latency/,
      (age) => 1.007 ** Math.min(240, age / MINUTE),
    );
    const predictions = await score(shop(START + 10 * HOUR, 60, creep));
    expect(suspectsOf(predictions)).toEqual(['search']);
    expect(predictions.filter((p) => p.age > 157 * MINUTE && !isAlarm(p.state))).toEqual([]);
    expect(predictions.at(-1).state).toBe('critical');
  });

  test('a leak is forecast, and pages in its last half hour', async () => {
    const leak = scaling(['cart'], /^mem$/, (age) => 1 + age / (2 * HOUR));
    const limited = (service, kind, value, age) =>
      kind === 'mem-limit' ? 9e8 : leak(service, kind, value, age);
    const predictions = await score(
      shop(START + 4 * HOUR, 60, limited, { ...USUAL, 'mem-limit': 1 }),
    );
    const { forecast } = predictions.find((p) => p.age === 3 * HOUR);
    expect(forecast).toMatchObject({ service: 'cart', kind: 'mem', limit: 9e8 });
    expect(Math.abs(Date.parse(forecast.time) / 1000 - T0 - START - 4 * HOUR)).toBeLessThan(
      10 * MINUTE,
    );
    expect(firstPage(predictions).reason).toBe('limit near');
    expect(Math.abs(firstPage(predictions).age - 3.5 * HOUR)).toBeLessThan(10 * MINUTE);
  });

  test('a leak of ten minutes is paged for before the crash, with a risk to match, and not after the restart', async () => {
    const leak = (service, kind, value, age) => {
      if (kind === 'mem-limit') return 9e8;
      if (service !== 'cart' || age < 0 || age > 12 * MINUTE) return value;
      return age >= 10 * MINUTE ? NaN : kind === 'mem' ? value * (1 + age / (5 * MINUTE)) : value;
    };
    const predictions = await score(shop(2 * HOUR, 60, leak, { ...USUAL, 'mem-limit': 1 }));
    expect(firstPage(predictions)).toMatchObject({
      reason: 'limit near',
      forecast: { service: 'cart' },
    });
    expect(firstPage(predictions).age).toBeLessThanOrEqual(6 * MINUTE);
    expect(predictions.find((p) => p.age === 8 * MINUTE).risk).toBeGreaterThan(0.9);
    expect(predictions.filter((p) => p.age > 12 * MINUTE && p.forecast)).toEqual([]);
  });

  test('a heap that climbs fast in a surge, and is collected, pages nobody', async () => {
    const surge = (service, kind, value, age) => {
      if (kind === 'mem-limit') return 9e8;
      if (age < 0 || age >= 16 * MINUTE) return value;
      if (kind === 'workload') return 2 * value;
      const filled = (age % (8 * MINUTE)) / (7 * MINUTE);
      return service === 'cart' && kind === 'mem' ? value * (1.2 + filled) : value;
    };
    const predictions = await score(shop(HOUR + START, 60, surge, { ...USUAL, 'mem-limit': 1 }));
    expect(firstPage(predictions)).toBeUndefined();
  });

  test('nor does a collected heap whose replicas are doubled', async () => {
    const scaled = (service, kind, value, age) => {
      const replicas = service === 'cart' && age >= 2 * MINUTE ? 2 : 1;
      if (kind === 'mem-limit') return 8e8 * replicas;
      const filled = ((age + START) % (10 * MINUTE)) / (10 * MINUTE);
      return kind === 'mem' ? replicas * value * (1 + filled) : value;
    };
    const predictions = await score(shop(HOUR + START, 60, scaled, { ...USUAL, 'mem-limit': 1 }));
    expect(firstPage(predictions)).toBeUndefined();
  });

  test('a slower leak is not forecast again once its process has restarted', async () => {
    const leak = (service, kind, value, age) => {
      if (kind === 'mem-limit') return 9e8;
      if (service !== 'cart' || age < 0 || age > 32 * MINUTE) return value;
      return age >= 30 * MINUTE ? NaN : kind === 'mem' ? value * (1 + age / (15 * MINUTE)) : value;
    };
    const predictions = await score(shop(2 * HOUR, 60, leak, { ...USUAL, 'mem-limit': 1 }));
    const forecasts = predictions.filter((p) => p.forecast);
    expect(forecasts.at(-1).age).toBeGreaterThan(25 * MINUTE);
    expect(forecasts.at(-1).age).toBeLessThanOrEqual(32 * MINUTE);
  });

  test("an SLO is the limit of an entry service's latency", async () => {
    const creep = scaling(['gateway'], /latency/, (age) => 1 + age / HOUR);
    const model = withSettings(starter, { slo: { latency: 0.32 } });
    const { forecast } = (await score(shop(START + 2 * HOUR, 60, creep), { model })).at(-1);
    expect(forecast).toMatchObject({ service: 'gateway', kind: 'latency-90', limit: 0.32 });
    expect(Math.abs(Date.parse(forecast.time) / 1000 - T0 - START - 3 * HOUR)).toBeLessThan(
      20 * MINUTE,
    );
  });
});

describe('outages', () => {
  test('traffic that stops pages, and its return is no new fault', async () => {
    const stop = scaling(SERVICES, /workload|latency|cpu/, (age) => (age < HOUR ? 0 : 1));
    const predictions = await score(shop(START + 2 * HOUR, 60, stop));
    expect(firstPage(predictions)).toMatchObject({ age: MINUTE, reason: 'traffic stopped' });
    expect(alarmsOf(predictions).at(-1).age).toBeGreaterThanOrEqual(HOUR - MINUTE);
    expect(alarmsOf(predictions).at(-1).age).toBeLessThan(HOUR + 5 * MINUTE);
  });

  test('a ramp of three minutes is dated to its start, and its latency stays in the evidence', async () => {
    const ramp = scaling(
      ['stock', 'cart', 'gateway'],
      /latency/,
      (age) => 1 + 19 * Math.min(1, age / 180),
    );
    const alarms = alarmsOf(await score(shop(START + 12 * MINUTE, 15, ramp)));
    expect(alarms.length).toBeGreaterThan(30);
    for (const { evidence } of alarms) {
      expect(Math.abs(Date.parse(evidence.since) / 1000 - T0 - START)).toBeLessThanOrEqual(45);
      expect(evidence.signals).toContainEqual(
        expect.objectContaining({ service: 'stock', kind: 'latency-90' }),
      );
    }
  });

  test('with no known calls, a calm service that stops minutes into a fault is no suspect', async () => {
    const slow = scaling(['stock'], /latency/, () => 20);
    const change = (service, kind, value, age) =>
      service === 'search' && age > 5 * MINUTE ? NaN : slow(service, kind, value, age);
    const { ranking } = (await score(shop(START + 9 * MINUTE, 15, change), { calls: [] })).at(-1);
    expect(ranking[0].service).toBe('stock');
    expect(ranking[1].score).toBeLessThan(0.1);
  });

  test('a service that vanishes while its callers fail is the suspect', async () => {
    const crash = (service, kind, value, age) =>
      age < 0
        ? value
        : service === 'stock'
          ? NaN
          : kind === 'error' && service !== 'search'
            ? 20
            : value;
    const predictions = await score(shop(START + 10 * MINUTE, 15, crash));
    expect(suspectsOf(predictions)).toEqual(['stock']);
    expect(firstPage(predictions).age).toBeLessThan(2 * MINUTE);
  });

  test('a release just before errors is named, with the path that they took', async () => {
    const failing = (service, kind, value, age) =>
      kind === 'error' && age >= ({ cart: 0, gateway: 2 * MINUTE }[service] ?? Infinity)
        ? 8
        : value;
    const release = { service: 'cart', timeSeconds: T0 + START - MINUTE };
    const { evidence } = (
      await score(withReleases(shop(START + 8 * MINUTE, 60, failing), [release]))
    ).at(-1);
    const at = (seconds) =>
      new Date(1000 * (T0 + START + seconds)).toISOString().replace('.000', '');
    expect(evidence.release).toEqual({ service: 'cart', time: at(-MINUTE) });
    expect(evidence.spread).toEqual([
      { service: 'cart', time: at(0) },
      { service: 'gateway', time: at(2 * MINUTE) },
    ]);
  });
});

describe('routine', () => {
  test.each([
    ['more traffic, with the CPU that it takes', scaling(SERVICES, /workload|cpu/, () => 4)],
    ['a fall in the use of resources', scaling(['cart'], /cpu|mem/, () => 0.1)],
    ['a service that retires', scaling(['search'], /./, () => NaN)],
  ])('%s is no news', async (_, change) => {
    expect(alarmsOf(await score(shop(START + 2 * HOUR, 60, change)))).toEqual([]);
  });

  test('a harmless step is the new normal within half an hour', async () => {
    const predictions = await score(
      shop(
        START + 2 * HOUR,
        60,
        scaling(['search'], /cpu/, () => 30),
      ),
    );
    expect(suspectsOf(predictions)).toEqual(['search']);
    expect(firstPage(predictions)).toBeUndefined();
    expect(alarmsOf(predictions).at(-1).age).toBeLessThan(30 * MINUTE);
  });

  test('a nightly job is known from its second night, and the same load at noon is not', async () => {
    const isBusy = (age) => (age % DAY > 3 * HOUR && age % DAY < 3.5 * HOUR) || age > 1.5 * DAY;
    const jobs = scaling(['search'], /cpu/, (age) => (isBusy(age) ? 30 : 1));
    const alarms = alarmsOf(await score(shop(START + 1.5 * DAY + 20 * MINUTE, 300, jobs)));
    expect([...new Set(alarms.map((p) => Math.floor(p.age / HOUR)))]).toEqual([3, 36]);
  });

  test('the present can be accepted as normal', async () => {
    const recording = shop(START + HOUR, 60, slowdown);
    const scorer = await scorerFor(recording);
    const rows = [...rowsOf(toTimeline(recording, 60))];
    const state = initialStreamState();
    expect([...scorer.step(state, rows.slice(0, 60))].at(-1).state).toBe('critical');
    acceptAsNormal(state);
    const after = [...scorer.step(state, rows.slice(60))];
    scorer.dispose();
    expect(alarmsOf(after)).toEqual([]);
  });
});

test('after weeks, the state is under 20 kB a series', async () => {
  const cycling = (_service, _kind, value, age) =>
    value * (2 + Math.sin((2 * Math.PI * age) / DAY));
  const recording = shop(15 * DAY, 300, cycling);
  const scorer = await scorerFor(recording);
  const state = initialStreamState();
  const predictions = [...scorer.step(state, rowsOf(toTimeline(recording, 300)))];
  scorer.dispose();
  expect(alarmsOf(predictions.slice(2 * 288))).toEqual([]);
  expect(serialize(state).length / recording.series.length).toBeLessThan(20_000);
});

test('of several networks, the first alone scores calm time, and all of them score a fault', async () => {
  const [own] = starter.members;
  const bias = own['failure.output.bias'];
  const gloomy = {
    ...own,
    'failure.output.bias': { ...bias, values: bias.values.map((b) => b + 2) },
  };
  const recording = shop(
    START + 5 * MINUTE,
    15,
    scaling(['stock'], /cpu|latency/, () => 5),
  );
  const [alone, first, second] = await Promise.all(
    [[own], [own, gloomy], [gloomy, own]].map((members) =>
      score(recording, { model: { ...starter, members } }),
    ),
  );
  const calm = (predictions) => predictions.filter((p) => p.age < 0);
  expect(calm(first)).toEqual(calm(alone));
  expect(calm(second)).not.toEqual(calm(alone));
  expect(first.at(-1).risk).toBeGreaterThan(alone.at(-1).risk);
  expect(second.at(-1)).toEqual(first.at(-1));
});
