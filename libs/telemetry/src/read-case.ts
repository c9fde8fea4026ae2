import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { InputError, MODALITIES, type Modality } from '@forewarn/contracts';
import { max, min } from 'd3-array';
import type { Aggregator } from './aggregate/bins.ts';
import { logCounter } from './aggregate/log-counts.ts';
import { mergeModalities, type EventSource } from './aggregate/merge.ts';
import { metricStore } from './aggregate/metric-store.ts';
import { rollUpMetrics } from './aggregate/roll-up.ts';
import { spanSummariser } from './aggregate/span-stats.ts';
import { coverageOf, type Coverage } from './coverage.ts';
import { isModalityFolder, listCaseFiles } from './files/case-files.ts';
import { requireNoStrays, type Extent } from './files/extent.ts';
import { readTelemetryFile, type FileContent } from './files/read-file.ts';
import { readRecordedFile } from './files/recorded-file.ts';
import { NO_MAPPING } from './mapping.ts';
import { inNameOrder, servicesOf, type Recording } from './recording.ts';
import type { LogLine, Receivers, Span } from './records.ts';
import { serviceNamer, type Naming } from './service-names.ts';
import { RECORDED_FILE } from './stream/recorded.ts';
import { formatTime } from './times.ts';

const MAX_NOTES = 200;
const MAX_PAUSE_SECONDS = 900;

export interface ReadOptions extends Naming {
  modalities: readonly Modality[];
  /** Logs and spans are summed up over this long, or over the metrics' step if that is longer. */
  stepSeconds: number;
  /** Names that logs and traces are matched to, besides those in the case's metrics. */
  knownServices: string[];
  /** Is shown each log line and span that is read, under its service's one name. */
  onRecord?(record: LogLine | Span): void;
}

const DEFAULTS: ReadOptions = {
  mapping: NO_MAPPING,
  ignoreServices: [],
  modalities: MODALITIES,
  stepSeconds: 5,
  knownServices: [],
};

export interface ReadResult {
  recording: Recording;
  coverage: Coverage[];
  /** What was left out or assumed, and why. */
  notes: string[];
}

/** Reads a case's folder, or a lone file, into one recording. */
export async function readCase(
  path: string,
  given: Partial<ReadOptions> = {},
): Promise<ReadResult> {
  const options = { ...DEFAULTS, ...given };
  const listed = await listCaseFiles(path);
  if (Object.values(listed.files).flat().length === 0) await requireNoDataset(path);
  const recorded = listed.files.metrics.find((file) => basename(file) === RECORDED_FILE);
  if (recorded) return readRecorded(recorded, options);
  const notes = new Set(listed.notes.slice(0, MAX_NOTES / 2));
  const note = (text: string): void => void (notes.size < MAX_NOTES && notes.add(text));

  async function readAll(modality: Modality, sink: Receivers): Promise<FileContent[]> {
    const files = listed.files[modality];
    if (!options.modalities.includes(modality)) {
      if (files.length > 0) note(`${modality} skipped: the model does not use them`);
      return [];
    }
    const contents: FileContent[] = [];
    for (const file of files)
      contents.push(await readTelemetryFile(file, modality, options.mapping, { ...sink, note }));
    const filled = contents.filter(({ extent }) => extent.fromSeconds <= extent.toSeconds);
    if (filled.length < files.length) note(`${modality} files with no records skipped`);
    return filled;
  }

  const store = metricStore(path, note);
  const tables = await readAll('metrics', { series: store.series });
  const wide = tables.flatMap((table) => table.wide);
  const metricExtents = tables.map(({ extent }) => extent);
  // Files may follow each other in time, but one far from all the rest has another time zone.
  if (tables.length > 1)
    for (const extent of metricExtents)
      requireOverlap(
        [extent],
        metricExtents.filter((other) => other !== extent),
        MAX_PAUSE_SECONDS,
      );
  if (metricExtents.some(({ landmarks }) => landmarks.size > 0))
    requireNoStrays(metricExtents, wide[0]?.times ?? []);
  const nameInMetrics = serviceNamer(options, [], note);
  const raw = [...wide, ...store.finish()].flatMap((series) => {
    const service = nameInMetrics(series.service);
    return service ? { ...series, service } : [];
  });
  const metrics = rollUpMetrics(raw, options.mapping, path, note);

  const binSeconds = Math.max(options.stepSeconds, Math.round(metrics?.stepSeconds ?? 0));
  const known = metrics ? servicesOf(metrics.series) : [...options.knownServices];
  const events: EventSource[] = [];
  let reference: Extent[] = metrics ? metricExtents : [];
  for (const modality of ['logs', 'traces'] as const) {
    if (listed.files[modality].length === 0) continue;
    const nameOf = serviceNamer(options, known, note);
    async function sumUp<Item extends LogLine | Span>(
      aggregator: Aggregator<Item>,
      signal: 'log' | 'span',
    ): Promise<EventSource & { stretches: Extent[] }> {
      function add(item: Item): void {
        item.service = nameOf(item.service) ?? '';
        if (!item.service) return;
        aggregator.add(item);
        options.onRecord?.(item);
      }
      const contents = await readAll(modality, { [signal]: add });
      return { ...aggregator.finish(), stretches: contents.map(({ extent }) => extent) };
    }
    const binned = await (modality === 'logs'
      ? sumUp(logCounter(binSeconds, note), 'log')
      : sumUp(spanSummariser(binSeconds, note), 'span'));
    const extents = binned.stretches;
    if (binned.values.size === 0) continue;
    if (reference.length > 0) requireOverlap(extents, reference, binSeconds);
    else reference = extents;
    requireNoStrays(extents, metrics?.times ?? []);
    events.push(binned);
    known.push(...binned.values.keys());
  }

  const merged = events.length > 0 ? mergeModalities(metrics, events, binSeconds, path) : metrics;
  if (!merged?.series.length) {
    const reasons = [...notes].slice(0, 3).join('; ');
    throw new InputError(
      `${path} has no telemetry with values${reasons && ` (${reasons})`}. A case needs a file such as metrics.csv, logs.csv or traces.csv.`,
    );
  }
  const recording = { ...merged, series: inNameOrder(merged.series) };
  const tallies = Object.fromEntries(events.map((source) => [source.modality, source.tallies]));
  return { recording, coverage: coverageOf(recording, binSeconds, tallies), notes: [...notes] };
}

/** A monitor has already named, rolled up and binned what it recorded. */
async function readRecorded(file: string, options: ReadOptions): Promise<ReadResult> {
  const recording = await readRecordedFile(
    file,
    ({ service, modality }) =>
      options.modalities.includes(modality) && !options.ignoreServices.includes(service),
  );
  const tallies = new Map(
    servicesOf(recording.series).map((service) => [service, { records: 0, skipped: 0 }]),
  );
  const coverage = coverageOf(recording, recording.stepSeconds, { logs: tallies, traces: tallies });
  return { recording, coverage, notes: [] };
}

/** A folder with no telemetry of its own, but with folders, is likely a whole dataset. */
async function requireNoDataset(path: string): Promise<void> {
  const [first] = (await readdir(path, { withFileTypes: true }))
    .filter((e) => !e.isFile() && !e.name.startsWith('.') && !isModalityFolder(e.name))
    .map((entry) => entry.name)
    .toSorted();
  if (first)
    throw new InputError(
      `${path} has no metrics.csv, logs.csv or traces.csv of its own. If it is a dataset, pass its case folders, such as ${join(path, first)}.`,
    );
}

function requireOverlap(some: Extent[], others: Extent[], slackSeconds: number): void {
  const [a, b] = [some, others].map((extents) => ({
    file: extents[0]!.file + (extents.length > 1 ? ', with the files beside it,' : ''),
    from: min(extents, (extent) => extent.fromSeconds)!,
    to: max(extents, (extent) => extent.toSeconds)!,
  }));
  if (a!.from <= b!.to + slackSeconds && b!.from <= a!.to + slackSeconds) return;
  const [first, second] = [a!, b!].map(
    ({ file, from, to }) => `${file} runs from ${formatTime(from)} to ${formatTime(to)}`,
  );
  throw new InputError(
    `${first}, but ${second}, so they do not overlap. Check the time zones: a time without one is read as UTC.`,
  );
}
