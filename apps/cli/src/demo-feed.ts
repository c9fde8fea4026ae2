// Keeps the simulated shop running, and sends its telemetry to a monitor as any system would.
import { setTimeout } from 'node:timers/promises';
import type { Client, Connection } from '@forewarn/client';
import {
  metricColumns,
  planScenario,
  simulate,
  type CaseOptions,
  type Tick,
} from '@forewarn/simulator';
import { otlpSender, type OtlpBatch } from '@forewarn/replay';

/** The shop is healthy for this long, and then has a fault for as long. */
const PHASE_SECONDS = 450;
export const FAULT_EVERY_MINUTES = (2 * PHASE_SECONDS) / 60;
/** At first sight one incident lies in the past, and the next has been building for two minutes. */
const HISTORY_SECONDS = 3 * PHASE_SECONDS + 120;
/** A monitor that is no further behind than this shows the present. */
const CAUGHT_UP_MS = 30_000;
const BATCH_SECONDS = 5;
const LEVELS = { INFO: 'info', WARN: 'warning', ERROR: 'error' } as const;
const FAULTS: NonNullable<CaseOptions['fault']>[] = [
  { service: 'payment', kind: 'memory-leak', harmful: true },
  { service: 'catalog', kind: 'growing-delay', harmful: true },
  { service: 'cart', kind: 'cpu-hog', harmful: false },
  { service: 'checkout', kind: 'exhausted-pool', harmful: true },
];

function toBatch(ticks: Tick[], columns: string[]): OtlpBatch {
  return {
    samples: ticks.flatMap(({ timeSeconds, metrics }) =>
      columns.map((column, c) => {
        const [service, kind] = column.split('_') as [string, string];
        return { service, kind, timeSeconds, value: metrics[c]! };
      }),
    ),
    lines: ticks
      .flatMap((tick) => tick.logs)
      .map(({ service, level, message, timeMicroseconds }) => ({
        service,
        level: LEVELS[level],
        message,
        timeSeconds: timeMicroseconds / 1e6,
      })),
    spans: ticks
      .flatMap((tick) => tick.spans)
      .map(({ service, traceId, spanId, ...span }) => ({
        service,
        traceId,
        spanId,
        parentId: span.parentSpanId ?? '',
        endSeconds: (span.startMicroseconds + span.durationMicroseconds) / 1e6,
        durationSeconds: span.durationMicroseconds / 1e6,
        failed: span.statusCode !== 0,
        inner: false,
      })),
  };
}

export async function untilCaughtUp(client: Client, name: string): Promise<void> {
  for (; ; await setTimeout(500)) {
    const latest = (await client.listMonitors()).find((monitor) => monitor.name === name)?.latest;
    if (latest && Date.now() - Date.parse(latest.time) < CAUGHT_UP_MS) return;
  }
}

/** Makes the monitor `name` for the model of that name, unless an earlier run has, and feeds it until `stop`. */
export async function feedSimulation(
  { url, token }: Connection,
  client: Client,
  name: string,
  stop: AbortSignal,
): Promise<void> {
  const { closedUntil } =
    (await client.listMonitors()).find((monitor) => monitor.name === name) ??
    (await client.createMonitor({
      name,
      model: name,
      description: 'A simulated shop, fed while the demo runs. None of this data is real.',
      labels: { data: 'simulated' },
    }));
  const { send } = otlpSender({ url: `${url}/monitors/${name}`, token });
  let beginSeconds = Math.max(
    Math.floor(Date.now() / 1000) - HISTORY_SECONDS,
    closedUntil ? Date.parse(closedUntil) / 1000 : 0,
  );
  const ticks: Tick[] = [];
  for (let round = 0; !stop.aborted; round++) {
    // One seed keeps the load the same from one incident to the next.
    const scenario = planScenario({
      seed: 2,
      beginSeconds,
      fault: FAULTS[round % FAULTS.length],
      beforeFaultSeconds: [PHASE_SECONDS, PHASE_SECONDS],
      afterFaultSeconds: [PHASE_SECONDS, PHASE_SECONDS],
    });
    const columns = metricColumns(scenario.system);
    for (const tick of simulate(scenario)) {
      ticks.push(tick);
      if (tick.timeSeconds % BATCH_SECONDS !== 0) continue;
      await setTimeout(Math.max(0, tick.timeSeconds * 1000 - Date.now()));
      if (stop.aborted) return;
      await send(toBatch(ticks.splice(0), columns));
    }
    beginSeconds = scenario.endSeconds;
  }
}
