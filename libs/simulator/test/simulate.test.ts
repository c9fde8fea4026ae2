import { deviation, group, max, mean } from 'd3-array';
import { describe, expect, it } from 'vitest';
import {
  FAULT_KINDS,
  metricColumns,
  planDataset,
  planScenario,
  simulate,
  SLO,
} from '../src/index.ts';

function run(scenario) {
  const ticks = [...simulate(scenario)];
  const columns = metricColumns(scenario.system);
  const series = (column, from = 0, to = Infinity) =>
    ticks
      .filter(({ timeSeconds }) => timeSeconds > from && timeSeconds <= to)
      .map(({ metrics }) => metrics[columns.indexOf(column)]);
  return { ...scenario, ticks, series, failureSeconds: ticks.at(-1).failureSeconds };
}

const incident = (service, kind, harmful, options = {}) =>
  run(planScenario({ seed: 5, fault: { service, kind, harmful }, ...options }));

/** A column's mean late in the fault, over its mean before the fault. */
function rise({ series, fault }, column) {
  const late = series(column, fault.startSeconds + 150, fault.startSeconds + 190);
  return mean(late) / mean(series(column, 0, fault.startSeconds));
}

describe('outcomes', () => {
  const faults = (services, harmfulShare) =>
    planDataset({
      seed: services,
      services,
      harmfulShare,
      incidents: 14,
      healthy: 0,
      faults: [...FAULT_KINDS],
      modalities: ['metrics'],
      stepSeconds: services === 8 ? 1 : 15,
    }).map(run);

  it.each([2, 8, 80])('harmful faults among %i services fail within 45 to 200 s', (services) => {
    for (const { fault, failureSeconds } of faults(services, 1)) {
      expect(failureSeconds - fault.startSeconds).toBeGreaterThanOrEqual(45);
      expect(failureSeconds - fault.startSeconds).toBeLessThanOrEqual(200);
    }
  });

  it.each([2, 8, 80])('harmless faults among %i services never fail', (services) => {
    expect(faults(services, 0).map((result) => result.failureSeconds)).toEqual(
      Array(14).fill(null),
    );
  });

  it('dates the failure where the emitted metrics breach the SLO', () => {
    for (const { series, startSeconds, endSeconds, failureSeconds } of faults(8, 1)) {
      const violates = (end) => {
        const sample = (metric) => mean(series(`gateway_${metric}`, end - 15, end));
        return (
          sample('latency-90') > SLO.latencyP90Seconds ||
          sample('error') / sample('workload') > SLO.errorRatio
        );
      };
      const bad = [];
      for (let end = Math.ceil(startSeconds / 15) * 15; end <= endSeconds; end += 15)
        if (violates(end)) bad.push(end);
      expect(failureSeconds).toBe(bad.find((end, n) => end - bad[n - 2] <= 45));
    }
  });

  it('keeps a week of daily cycles, deploys and surges within the SLO', () => {
    const week = run(
      planScenario({
        seed: 1,
        stepSeconds: 30,
        healthyCaseSeconds: 7 * 86_400,
        deploysPerDay: 6,
        surgesPerDay: 3,
        modalities: ['metrics'],
      }),
    );
    const hour = (n) => [week.startSeconds + n * 3600, week.startSeconds + (n + 1) * 3600];
    const workload = (period) => week.series('gateway_workload', ...period);
    expect(week.ticks).toHaveLength(7 * 2880);
    expect(week.failureSeconds).toBeNull();
    expect(mean(workload(hour(15))) / mean(workload(hour(3)))).toBeGreaterThan(1.3);
    expect(max(workload([])) / mean(workload([]))).toBeGreaterThan(1.7);

    const [{ service, startSeconds }] = week.deploys;
    const memory = (from) => mean(week.series(`${service}_mem`, from, from + 60));
    expect(memory(startSeconds) / memory(startSeconds - 60)).toBeLessThan(0.9);
  });

  it('restarts a service with the version that it was running', () => {
    const options = { seed: 1, healthyCaseSeconds: 86_400, deploysPerDay: 20 };
    const { deploys } = planScenario(options);
    const all = planScenario({ ...options, restartsPerDay: 20 }).deploys;
    const changes = all.filter((d, i) => {
      const before = all.slice(0, i).findLast(({ service }) => service === d.service);
      return d.cost !== (before?.cost ?? 1);
    });
    expect(all.length).toBeGreaterThan(deploys.length + 5);
    expect(changes).toEqual(deploys);
  });

  it('has noise in every healthy series, and no failure', () => {
    for (const healthy of planDataset({ seed: 2, incidents: 0, modalities: ['metrics'] }).map(
      run,
    )) {
      expect(healthy.failureSeconds).toBeNull();
      for (const column of metricColumns(healthy.system).filter(
        (name) => !name.endsWith('error'),
      )) {
        const values = healthy.series(column);
        expect(deviation(values) / mean(values), column).toBeGreaterThan(0.003);
      }
    }
  });

  it('is healthy at its largest', () => {
    const largest = planScenario({
      seed: 1,
      services: 1000,
      modalities: ['metrics'],
      stepSeconds: 15,
      healthyCaseSeconds: 120,
    });
    expect(run(largest).failureSeconds).toBeNull();
  });

  it('recovers once a fault ends', () => {
    const scenario = planScenario({
      seed: 5,
      fault: { service: 'cart', kind: 'cpu-hog', harmful: true },
    });
    const endSeconds = scenario.fault.startSeconds + 120;
    const { series } = run({ ...scenario, fault: { ...scenario.fault, endSeconds } });
    expect(mean(series('gateway_latency-90', endSeconds - 30, endSeconds))).toBeGreaterThan(0.5);
    expect(mean(series('gateway_latency-90', endSeconds + 30))).toBeLessThan(0.2);
  });
});

describe('propagation', () => {
  it.each([
    ['growing-delay', 'latency-90'],
    ['exceptions', 'error'],
  ])('%s reaches the callers, and not their other callees', (kind, metric) => {
    const result = incident('payment', kind, true);
    for (const service of ['payment', 'checkout', 'gateway'])
      expect(rise(result, `${service}_${metric}`), service).toBeGreaterThan(4);
    expect(rise(result, 'catalog_latency-90')).toBeLessThan(1.2);
    expect(mean(result.series('catalog_error'))).toBeLessThan(0.1);
  });

  it('stops at a call that nobody awaits', () => {
    const result = incident('email', 'growing-delay', false);
    expect(rise(result, 'email_latency-90')).toBeGreaterThan(20);
    expect(rise(result, 'checkout_latency-90')).toBeLessThan(1.2);
  });
});

describe('traces', () => {
  it.each([8, 30])('form trees that follow the call graph of %i services', (services) => {
    const { system, ticks } = run(planScenario({ seed: 3, services, healthyCaseSeconds: 300 }));
    const calls = new Map(
      system.flatMap(({ name, calls }) =>
        calls.map((c) => [`${name}>${system[c.callee].name}`, c]),
      ),
    );
    const spans = ticks.flatMap((tick) => tick.spans);
    const byId = new Map(spans.map((span) => [span.spanId, span]));
    const end = (span) => span.startMicroseconds + span.durationMicroseconds;
    expect(byId.size).toBe(spans.length);
    for (const trace of group(spans, (span) => span.traceId).values())
      expect(trace.filter((s) => !s.parentSpanId).map((s) => s.service)).toEqual(['gateway']);

    const seen = new Set();
    const misplaced = spans.filter((span) => {
      if (!span.parentSpanId) return false;
      const parent = byId.get(span.parentSpanId);
      const edge = `${parent.service}>${span.service}`;
      seen.add(edge);
      return (
        parent.traceId !== span.traceId ||
        span.startMicroseconds <= parent.startMicroseconds ||
        (calls.get(edge).awaited && end(span) >= end(parent))
      );
    });
    expect(misplaced).toEqual([]);
    expect(seen).toEqual(new Set(calls.keys()));
  });
});

describe('faults that show in one modality', () => {
  it.each([
    ['log-only', 'logs', 'spans'],
    ['trace-only', 'spans', 'logs'],
  ])('%s changes only %s until the SLO rule starts counting', (kind, shown, hidden) => {
    const faulty = incident('cart', kind, true, { buildUpSeconds: [100, 120] });
    const { ticks, fault, failureSeconds } = faulty;
    const twin = run({ ...faulty, fault: null });
    const before = (all, key) =>
      all
        .filter(({ timeSeconds }) => timeSeconds > fault.startSeconds)
        .filter(({ timeSeconds }) => timeSeconds < failureSeconds - SLO.samples * SLO.sampleSeconds)
        .flatMap((tick) => tick[key]);
    const errors = (all) =>
      before(all, shown).filter(
        (e) => e.service === 'cart' && (e.level === 'ERROR' || e.statusCode),
      );

    expect(before(ticks, 'metrics')).toEqual(before(twin.ticks, 'metrics'));
    expect(before(ticks, hidden)).toEqual(before(twin.ticks, hidden));
    expect(errors(ticks).length).toBeGreaterThan(errors(twin.ticks).length + 8);
  });
});

describe('scraping', () => {
  it('reports the mean over rateSeconds at each step', () => {
    const options = { seed: 4, healthyCaseSeconds: 600, modalities: ['metrics'] };
    const fine = run(planScenario({ ...options, stepSeconds: 15 }));
    const coarse = run(planScenario({ ...options, stepSeconds: 30, rateSeconds: 60 }));
    expect(coarse.ticks).toHaveLength(20);
    for (const { timeSeconds: time } of coarse.ticks)
      expect(coarse.series('cart_workload', time - 1, time)[0]).toBeCloseTo(
        mean(fine.series('cart_workload', time - 60, time)),
        1,
      );
  });
});
