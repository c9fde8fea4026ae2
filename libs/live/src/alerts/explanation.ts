// What an alert carries beside its prediction, so that it is enough to act on without the console.
import {
  alarmInWords,
  type Alert,
  type MonitorSettings,
  type Prediction,
  type StatedSlo,
} from '@forewarn/contracts';
import { groupOf, type ExampleTrace } from '@forewarn/telemetry';

export type Explanation = Pick<Alert, 'words' | 'trace' | 'seriesLink' | 'runbook'>;

export interface ExplanationSources {
  runbooks?: MonitorSettings['runbooks'];
  slo?: StatedSlo;
  telemetry?: {
    exampleTrace(service: string, seconds: number, wantsFailed: boolean): ExampleTrace | undefined;
    seriesLink(service: string, kind: string): string | undefined;
  };
}

function runbookOf(runbooks: Record<string, string>, service: string): string | null {
  const url = runbooks[Object.hasOwn(runbooks, service) ? service : '*'];
  return url ? new URL(url.replaceAll('{service}', encodeURIComponent(service))).href : null;
}

export function explain(
  { runbooks = {}, slo, telemetry }: ExplanationSources,
  service: string | null,
  prediction: Prediction | null,
): Explanation {
  const runbook = service === null ? null : runbookOf(runbooks, service);
  if (service === null || !prediction)
    return { words: null, trace: null, seriesLink: null, runbook };
  const { evidence, forecast, time } = prediction;
  const signals = evidence?.signals ?? [];
  const wantsFailed = signals.some((signal) => groupOf(signal) === 'errors');
  const example = telemetry?.exampleTrace(service, Date.parse(time) / 1000, wantsFailed);
  const shown = signals[0] ?? forecast ?? { service, kind: 'workload' };
  return {
    words: alarmInWords(prediction, slo),
    trace: example
      ? { id: example.traceId, seconds: example.durationSeconds, failed: example.failed }
      : null,
    seriesLink: telemetry?.seriesLink(shown.service, shown.kind) ?? null,
    runbook,
  };
}
