import { HEALTH_KINDS, monitorSchema, type AlertTarget, type Monitor } from '@forewarn/contracts';
import { Counter, Gauge, type Registry } from 'prom-client';

export interface LiveStatus {
  monitors: Monitor[];
  targets: AlertTarget[];
}

/** Returns a function that sets the gauges. What is not known has no sample, rather than an old one. */
export function monitorGauges(registry: Registry): (live: LiveStatus | void) => void {
  const options = (name: string, help: string, labelNames: string[]) => ({
    name: `forewarn_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge(options(`monitor_${name}`, help, ['monitor', ...labels]));
  const all = {
    state: gauge('state', "1 for the monitor's present state.", 'state'),
    risk: gauge('risk', 'The probability that users are hit within the horizon.'),
    suspect: gauge('suspect_score', 'The score of each of the most suspect services.', 'service'),
    problem: gauge(
      'health_problem',
      '1 while this is wrong with its telemetry or scoring.',
      'kind',
    ),
    version: gauge('model_version', 'The version that made the latest score.', 'model'),
    closed: gauge('closed_until_seconds', 'The end of the latest closed step, in Unix time.'),
    records: new Counter(
      options('monitor_records_total', 'Points, log lines and spans, by what became of them.', [
        'monitor',
        'outcome',
      ]),
    ),
    suspended: new Gauge(
      options('alert_target_suspended', '1 while it is sent nothing after a restore.', ['target']),
    ),
    pending: new Gauge(options('alert_target_pending', 'Notifications in the outbox.', ['target'])),
    dropped: new Counter(
      options('alert_target_dropped_total', 'Notifications that it refused for good.', ['target']),
    ),
  };

  return (live) => {
    for (const metric of Object.values(all)) metric.reset();
    for (const { name, suspended, pending, dropped } of live?.targets ?? []) {
      all.suspended.set({ target: name }, Number(suspended));
      all.pending.set({ target: name }, pending);
      all.dropped.inc({ target: name }, dropped);
    }
    for (const { name: monitor, latest, health, counts, closedUntil, ...now } of live?.monitors ??
      []) {
      for (const state of monitorSchema.shape.state.options)
        all.state.set({ monitor, state }, Number(state === now.state));
      for (const kind of HEALTH_KINDS)
        all.problem.set({ monitor, kind }, Number(health.some((problem) => problem.kind === kind)));
      for (const [outcome, count] of Object.entries(counts))
        all.records.inc({ monitor, outcome }, count);
      if (closedUntil) all.closed.set({ monitor }, Date.parse(closedUntil) / 1000);
      if (!latest || now.state === 'unknown') continue;
      all.version.set({ monitor, model: latest.model }, latest.version);
      if (latest.risk !== null) all.risk.set({ monitor }, latest.risk);
      for (const { service, score } of latest.ranking) all.suspect.set({ monitor, service }, score);
    }
  };
}
