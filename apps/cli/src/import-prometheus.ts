import {
  createPrometheusClient,
  importPrometheus,
  parseQueries,
  presetQueries,
  type QuerySet,
} from '@forewarn/sources';
import { parseTimes } from '@forewarn/telemetry';
import { duration, labelPairs, listed } from './option-values.ts';
import { ProgressDisplay } from './progress.ts';
import { readAccess, type PrometheusOptions } from './prometheus-options.ts';
import { printResult, type JsonOption } from './server/result.ts';
import { printable } from './table.ts';
import { readYamlFile } from './user-file.ts';

const MAX_STEP_SECONDS = 300;
const MAX_LEAD_IN_STEPS = 200_000;
/** Holds two scrapes at Prometheus's default of one a minute. */
const RATE_WINDOW_SECONDS = 120;
/** A missing start is looked for in the last half hour, against the half hour before that. */
const LEAD_IN_SECONDS = 7200;
const LEAD_IN_STEPS = 60;
/** An incident's own case may run this long. */
const MIN_AFTERMATH_SECONDS = 1800;

interface Options extends JsonOption, PrometheusOptions {
  incidents: string;
  out: string;
  step: string;
  leadIn?: string;
  aftermath: string;
  healthy: string;
  healthyFrom?: string;
  healthyTo?: string;
}

const time = (flag: string, text: string | undefined): number | undefined =>
  text?.trim() ? parseTimes([text], () => flag)[0] : undefined;

/** The user's own queries come first, so that they replace a preset's. */
async function readQuerySets(options: Options, windowSeconds: number): Promise<QuerySet[]> {
  const labels = labelPairs('--label', options.label);
  const scope = { windowSeconds, namespaces: listed(options.namespace), labels };
  const presets = listed(options.preset).map((name) => presetQueries(name, scope));
  const file = options.queries;
  if (!file) return presets;
  return [parseQueries(await readYamlFile(file), file, windowSeconds), ...presets];
}

export async function importFromPrometheus(url: string, options: Options): Promise<void> {
  const stepSeconds = duration('--step', options.step, 1, MAX_STEP_SECONDS);
  const windowSeconds = options.rateWindow
    ? duration('--rate-window', options.rateWindow, 1)
    : Math.max(RATE_WINDOW_SECONDS, stepSeconds);
  const leadInSeconds = options.leadIn
    ? duration('--lead-in', options.leadIn, 600, MAX_LEAD_IN_STEPS * stepSeconds)
    : Math.max(LEAD_IN_SECONDS, LEAD_IN_STEPS * stepSeconds);

  const display = new ProgressDisplay();
  const warnings = new Set<string>();
  function onWarning(message: string): void {
    if (warnings.has(message)) return;
    warnings.add(message);
    display.stop();
    console.error(`warning: ${printable(message)}`);
  }
  const client = createPrometheusClient(await readAccess(url, options), { onWarning });
  const imported = await importPrometheus(client, {
    sets: await readQuerySets(options, windowSeconds),
    incidentsFile: options.incidents,
    out: options.out,
    stepSeconds,
    leadInSeconds,
    aftermathSeconds: duration('--aftermath', options.aftermath, MIN_AFTERMATH_SECONDS),
    healthy: {
      totalSeconds: duration('--healthy', options.healthy, 0),
      fromSeconds: time('--healthy-from', options.healthyFrom),
      toSeconds: time('--healthy-to', options.healthyTo),
    },
    nowSeconds: Date.now() / 1000,
    onWarning,
    onProgress: (stage, progress) => display.update(stage, progress),
  }).finally(() => display.stop());

  const { dir, incidents, healthyCases, healthySeconds, services, dependencies } = imported;
  printResult(
    options,
    { ...imported, warnings: [...warnings] },
    printable(
      `Wrote ${dir}: ${incidents} incidents, ${healthyCases} healthy cases ` +
        `(${(healthySeconds / 3600).toFixed(1)} h), ${services.length} services, ${dependencies} calls. ` +
        `Check it with "forewarn dataset inspect ${dir}".`,
    ),
  );
}
