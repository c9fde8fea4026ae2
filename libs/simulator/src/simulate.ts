import { range } from 'd3-array';
import { faultStress } from './faults.ts';
import { writeLogLines, type LogLine } from './logs.ts';
import { meter, scrape, type Reading } from './metrics.ts';
import { advanceQueues, idleQueues, NO_STRESS } from './queues.ts';
import { drift, randomStream } from './random.ts';
import { dailyCycle, restartStress, surgeFactor, type Deploy } from './routine.ts';
import type { Scenario } from './scenario.ts';
import { SLO, watchSlo } from './slo.ts';
import { traceRequest, type Span } from './traces.ts';

/** The telemetry of the step that ends at `timeSeconds`. Modalities not asked for are empty. */
export interface Tick {
  timeSeconds: number;
  /** In the order of `metricColumns(scenario.system)`. */
  metrics: number[];
  logs: LogLine[];
  /** Whole traces of the requests that arrived during the step. */
  spans: Span[];
  /** When the gateway's SLO was first breached; null until then. */
  failureSeconds: number | null;
}

const greatestCommonDivisor = (a: number, b: number): number =>
  b === 0 ? a : greatestCommonDivisor(b, a % b);

/** Runs a scenario a step at a time, keeping only the current state. */
export function* simulate(scenario: Scenario): Generator<Tick, void> {
  const { seed, system, fault, stepSeconds, rateSeconds, modalities } = scenario;
  // The system moves in slices that fit both the step and the SLO's samples.
  const sliceSeconds = [stepSeconds, rateSeconds, SLO.sampleSeconds].reduce(greatestCommonDivisor);
  const random = randomStream(seed, 'metrics');
  const logRandom = randomStream(seed, 'logs');
  const traceRandom = randomStream(seed, 'traces');

  const slowDrift = drift(random, 0.04, 600, sliceSeconds);
  const bursts = drift(random, 0.03, 10, sliceSeconds);
  const costDrifts = system.map(() => drift(random, 0.025, 120, sliceSeconds));
  const meters = system.map((service) => meter(service, sliceSeconds, random));
  const queues = idleQueues(system);
  const isBreached = watchSlo();
  const pendingDeploys = [...scenario.deploys];
  const versions = new Map<string, Deploy>();
  const window: Reading[][] = [];
  let failureSeconds: number | null = null;
  let logs: LogLine[][] = [];
  let traces: Span[][] = [];

  for (
    let now = scenario.startSeconds + sliceSeconds;
    now <= scenario.endSeconds;
    now += sliceSeconds
  ) {
    while (pendingDeploys[0] && pendingDeploys[0].startSeconds < now)
      versions.set(pendingDeploys[0].service, pendingDeploys.shift()!);
    for (const [index, { name }] of system.entries()) {
      const queue = queues[index]!;
      const version = versions.get(name);
      queue.cost = (version?.cost ?? 1) * Math.exp(costDrifts[index]!());
      if (fault?.service === name && now > fault.startSeconds)
        queue.stress = faultStress(fault, now);
      else queue.stress = version ? restartStress(version.endSeconds, now) : NO_STRESS;
    }
    const load =
      scenario.loadLevel *
      dailyCycle(now) *
      surgeFactor(scenario.surges, now) *
      Math.exp(slowDrift() + bursts());
    advanceQueues(system, queues, load, sliceSeconds);

    const readings = system.map(({ name }, index) =>
      meters[index]!(queues[index]!, load, versions.get(name)?.memory ?? 1),
    );
    if (window.push(readings) > rateSeconds / sliceSeconds) window.shift();
    if (isBreached(now, readings[0]!)) failureSeconds ??= now;

    if (modalities.includes('logs'))
      logs.push(writeLogLines(system, queues, load, now, sliceSeconds, logRandom));
    if (modalities.includes('traces')) {
      const arrivals = range(traceRandom.poisson(scenario.tracesPerSecond * load * sliceSeconds))
        .map(() => now * 1e6 - traceRandom.integer([1, sliceSeconds * 1e6]))
        .sort((a, b) => a - b);
      for (const arrival of arrivals)
        traces.push(traceRequest(system, queues, arrival, traceRandom));
    }

    if (now % stepSeconds !== 0) continue;
    const metrics = modalities.includes('metrics') ? scrape(system, window) : [];
    yield { timeSeconds: now, metrics, logs: logs.flat(), spans: traces.flat(), failureSeconds };
    logs = [];
    traces = [];
  }
}
