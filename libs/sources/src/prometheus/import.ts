import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, type Progress } from '@forewarn/contracts';
import { firstTime, neededLeadInSeconds, type IncidentLabel, type Period } from '@forewarn/dataset';
import { formatTime, listSome, Places, RELEASE_KIND, type Call } from '@forewarn/telemetry';
import { min, sum } from 'd3-array';
import { writeNewFolder } from '../new-folder.ts';
import {
  planHealthy,
  planIncidents,
  type PlannedCase,
  type PlannedIncident,
  type Spacing,
} from './case-grids.ts';
import type { PrometheusClient } from './client.ts';
import { writeDependencies, writeIncidents, writeMetrics } from './dataset-files.ts';
import type { MetricQuery, QuerySet } from './queries.ts';
import { callsAmong, readCalls, readServiceSeries, SCOPE_ADVICE } from './read-series.ts';
import { serviceName, type ServiceSeries } from './replies.ts';

const NOTHING_FOUND =
  'Check the names of its metrics and labels, and that the rate window holds two scrapes.';

export interface ImportOptions extends Spacing {
  sets: QuerySet[];
  /** The incidents. With none, only healthy time is imported. */
  labels: IncidentLabel[];
  /** Times that are neither healthy nor incidents. */
  unhealthy?: Period[];
  out: string;
  /** Its ends are by default the first incident and the last. */
  healthy: { totalSeconds: number; fromSeconds?: number; toSeconds?: number };
  nowSeconds: number;
  onWarning(message: string): void;
  onProgress?(stage: 'incidents' | 'healthy', progress: Progress): void;
}

export interface Imported {
  dir: string;
  incidents: number;
  healthyCases: number;
  healthySeconds: number;
  services: string[];
  dependencies: number;
}

/** An import under way, with what it has found so far. */
interface Run extends ImportOptions {
  client: PrometheusClient;
  dir: string;
  answered: Set<MetricQuery>;
  services: Set<string>;
  calls: Call[];
  places: Places;
}

/** A case's series, and the first row at which any has a value. */
interface Fetched {
  series: ServiceSeries[];
  firstRow: number;
}

async function fetchCase(run: Run, { grid }: PlannedCase): Promise<Fetched> {
  const { series, answered } = await readServiceSeries(run.client, run.sets, grid, run.places);
  for (const query of answered) run.answered.add(query);
  const firstRow = min(series, ({ values }) => values.findIndex((value) => !Number.isNaN(value)));
  return { series, firstRow: firstRow ?? grid.length };
}

async function keepCase(run: Run, planned: PlannedCase, fetched: Fetched): Promise<void> {
  await writeMetrics(run.dir, planned, fetched.series, fetched.firstRow);
  for (const { service } of fetched.series) run.services.add(service);
  run.calls = run.calls.concat(await readCalls(run.client, run.sets, planned.grid, run.places));
}

/** Returns why the incident is left out, if it is. */
async function importIncident(run: Run, planned: PlannedIncident): Promise<string | undefined> {
  const { label, grid } = planned;
  const neededSeconds = neededLeadInSeconds(label.startSeconds !== null, grid.stepSeconds);
  const latestStart = firstTime(label) - neededSeconds;
  const needs = `it needs ${Math.ceil(neededSeconds / 60)} minutes of`;
  if (grid.startSeconds > latestStart + grid.stepSeconds)
    return `${needs} lead-in clear of the incident before it. Give that one's end, merge the two, or change --aftermath or --lead-in`;

  const fetched = await fetchCase(run, planned);
  const when = formatTime(firstTime(label));
  if (fetched.series.length === 0)
    return `Prometheus has no data around ${when}, which may be older than its retention`;
  const dataStart = grid.startSeconds + fetched.firstRow * grid.stepSeconds;
  if (dataStart > latestStart + grid.stepSeconds)
    return `${needs} data before ${when}, and Prometheus's begins at ${formatTime(dataStart)}`;
  const services = [...new Set(fetched.series.map(({ service }) => service))];
  if (label.service !== null && !services.includes(serviceName(label.service)))
    throw new InputError(
      `${label.origin} names the service "${label.service}", which has no metrics around ${when}. ` +
        `Leave it empty, or use one of ${services.join(', ')}.`,
    );
  await keepCase(run, planned, fetched);
  return undefined;
}

/** Queries that work now but found nothing then tell old incidents from wrong queries. */
async function explainNoData({ client, sets, nowSeconds }: Run): Promise<InputError> {
  const lastHour = { startSeconds: Math.floor(nowSeconds) - 3600, stepSeconds: 300, length: 13 };
  const { series } = await readServiceSeries(client, sets, lastHour);
  return new InputError(
    series.length > 0
      ? 'Prometheus has data now, but none around any incident: they are older than its retention ' +
          '(15 days by default). Import from a long-term store, or list newer incidents.'
      : `${sets.map((set) => set.name).join(' and ')} returned nothing, around the incidents or ` +
          `in the last hour. ${NOTHING_FOUND}`,
  );
}

/** Discovery asks only for what is there. A user's query that finds nothing is a mistake. */
function checkAnswers({ sets, answered, onWarning }: Run): void {
  for (const { name, metrics } of sets.filter(({ isDiscovered }) => !isDiscovered)) {
    const empty = metrics.filter((query) => !answered.has(query)).map(({ kind }) => kind);
    if (empty.length === 0) continue;
    const message = `${name} returned nothing for ${empty.join(', ')}.`;
    // There may rightly have been no error and no release, and a summary has only some percentiles.
    const hasLatency = [...answered].some(({ kind }) => kind.startsWith('latency'));
    const isOptional = (kind: string): boolean =>
      kind.startsWith('error') ||
      kind === RELEASE_KIND ||
      (hasLatency && kind.startsWith('latency'));
    if (!empty.every(isOptional)) throw new InputError(`${message} ${NOTHING_FOUND}`);
    onWarning(message);
  }
}

async function importIncidents(run: Run, planned: PlannedIncident[]): Promise<PlannedIncident[]> {
  const kept: PlannedIncident[] = [];
  for (const [done, incident] of planned.entries()) {
    run.onProgress?.('incidents', { done, total: planned.length, message: incident.name });
    const reason = await importIncident(run, incident);
    if (reason) run.onWarning(`left out ${incident.label.origin}: ${reason}.`);
    else kept.push(incident);
  }
  if (kept.length > 0 || planned.length === 0) return kept;
  throw run.answered.size === 0
    ? await explainNoData(run)
    : new InputError('every incident was left out. The warnings say why, and what to change.');
}

/** Returns the seconds in each healthy case. */
async function importHealthy(run: Run, planned: PlannedCase[]): Promise<number[]> {
  const kept: number[] = [];
  const empty: string[] = [];
  for (const [done, stretch] of planned.entries()) {
    run.onProgress?.('healthy', { done, total: planned.length, message: stretch.name });
    const fetched = await fetchCase(run, stretch);
    const rows = stretch.grid.length - fetched.firstRow;
    if (rows < 2) empty.push(stretch.name);
    else {
      await keepCase(run, stretch, fetched);
      kept.push(rows * run.stepSeconds);
    }
  }
  if (kept.length === 0 && run.labels.length === 0)
    throw new InputError(
      'the period has no healthy time with data in it. Name another with --from and --to.',
    );
  if (empty.length > 0) run.onWarning(`left out ${listSome(empty)}: Prometheus has no data then.`);
  if (kept.length === 0 && run.healthy.totalSeconds > 0)
    run.onWarning(
      'no healthy stretch was found. Name a period with --healthy-from and --healthy-to.',
    );
  return kept;
}

/** Returns how many calls were written. Those to or from a name with no metrics are left out. */
async function importDependencies({ dir, sets, calls, services, onWarning }: Run): Promise<number> {
  const known = callsAmong(services, calls);
  if (known.length > 0) await writeDependencies(dir, known);
  else if (sets.some((set) => set.calls.length > 0))
    onWarning('no calls between the services were found, so there is no dependencies.csv.');
  return known.length;
}

/** Builds a new dataset folder from the incidents and the healthy time around them. */
export async function importPrometheus(
  client: PrometheusClient,
  options: ImportOptions,
): Promise<Imported> {
  const { labels, unhealthy, healthy, nowSeconds, stepSeconds } = options;
  const planned = planIncidents(labels, options, nowSeconds);
  const visibleSeconds = await client.visibleUntil(nowSeconds, stepSeconds);
  for (const { grid } of planned) {
    const visibleSteps = Math.floor((visibleSeconds - grid.startSeconds) / stepSeconds) + 1;
    grid.length = Math.max(0, Math.min(grid.length, visibleSteps));
  }

  return writeNewFolder(options.out, async (scratchDir) => {
    const dir = join(scratchDir, 'dataset');
    await mkdir(dir);
    const run: Run = {
      ...options,
      client,
      dir,
      answered: new Set(),
      services: new Set(),
      calls: [],
      places: new Places(),
    };
    const incidents = await importIncidents(run, planned);
    if (incidents.length > 0) {
      checkAnswers(run);
      await writeIncidents(dir, incidents);
    }
    // Incidents that were left out are still kept clear of.
    const stretches = planHealthy(labels, options, {
      unhealthy,
      totalSeconds: healthy.totalSeconds,
      fromSeconds: healthy.fromSeconds ?? firstTime(incidents[0]!.label),
      toSeconds: Math.min(visibleSeconds, healthy.toSeconds ?? firstTime(planned.at(-1)!.label)),
    });
    const healthySeconds = await importHealthy(run, stretches);
    if (incidents.length === 0) checkAnswers(run);
    for (const note of run.places.notes(SCOPE_ADVICE)) run.onWarning(`${note}.`);
    return {
      dir,
      incidents: incidents.length,
      healthyCases: healthySeconds.length,
      healthySeconds: sum(healthySeconds),
      services: [...run.services].toSorted(),
      dependencies: await importDependencies(run),
    };
  });
}
