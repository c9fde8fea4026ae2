import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { InputError, MODALITIES, type Modality } from '@forewarn/contracts';
import type { Aggregator } from './aggregate/bins.ts';
import { logCounter } from './aggregate/log-counts.ts';
import { logRateStore } from './aggregate/log-rates.ts';
import { mergeModalities, type EventSource } from './aggregate/merge.ts';
import { metricStore } from './aggregate/metric-store.ts';
import { rollUpMetrics } from './aggregate/roll-up.ts';
import { spanSummariser } from './aggregate/span-stats.ts';
import { coverageOf, type Coverage } from './coverage.ts';
import { periodWithoutStrays, requireOverlap, runAlongside, shiftNote } from './files/alignment.ts';
import {
  isModalityFolder,
  listCaseFiles,
  sortBySignal,
  type CaseFiles,
} from './files/case-files.ts';
import type { Extent, Period } from './files/extent.ts';
import { describeHour, RepeatedHour } from './files/local-clock.ts';
import { holdsLogCounts } from './files/log-count-files.ts';
import { readTelemetryFile, type FileContent } from './files/read-file.ts';
import { readRecordedFile } from './files/recorded-file.ts';
import { NO_MAPPING } from './mapping.ts';
import { Places } from './places/places.ts';
import { placeTextOf } from './places/place.ts';
import { Problems } from './problems.ts';
import { inNameOrder, servicesOf, type Recording } from './recording.ts';
import type { LogLine, Receivers, Span } from './records.ts';
import { withReleases } from './releases.ts';
import { PLACE_MARK, serviceNamer, type NameOf, type Naming } from './service-names.ts';
import { RECORDED_FILE } from './stream/recorded.ts';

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
  /** Where a local hour comes twice, its start. Its second run, and all that is later, is an hour on. */
  repeatedHourSeconds?: number;
}

/** What one reading of a case found out, for the next. Most cases need none. */
interface Corrections {
  repeatedHourSeconds?: number;
  /** For a modality with stray times, the period that holds its other records. */
  periods: Partial<Record<Modality, Period>>;
  /** Where some names are of several services. */
  places?: Places;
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
  const sorted = await withOneFormOfLogs({ ...listed, files: await sortBySignal(listed.files) });

  let corrections: Corrections = { periods: {} };
  for (;;) {
    const found = await readFiles(sorted, { ...options, onRecord: undefined }, corrections).catch(
      (error: unknown): Corrections => {
        if (!(error instanceof RepeatedHour)) throw error;
        return { repeatedHourSeconds: error.startSeconds, periods: {} };
      },
    );
    if ('periods' in found) corrections = found;
    // Records are shown only once it is known which of them count, and when they are.
    else
      return options.onRecord
        ? ((await readFiles(sorted, options, corrections)) as ReadResult)
        : found;
  }
}

type SortedFiles = CaseFiles & { areLogsCounted: boolean };

/** Lines and counts of them would count twice, and the lines say more. */
async function withOneFormOfLogs(listed: CaseFiles): Promise<SortedFiles> {
  const { files, notes } = listed;
  const counts: string[] = [];
  for (const file of files.logs) if (await holdsLogCounts(file)) counts.push(file);
  const lines = files.logs.filter((file) => !counts.includes(file));
  if (lines.length === 0) return { ...listed, areLogsCounted: counts.length > 0 };
  const skipped = counts.map((file) => `${basename(file)} skipped: the log lines are read instead`);
  return {
    ...listed,
    files: { ...files, logs: lines },
    notes: [...notes, ...skipped],
    areLogsCounted: false,
  };
}

/** Gives the result, or else the corrections that the files must be read again with. */
async function readFiles(
  listed: SortedFiles,
  options: ReadOptions,
  corrections: Corrections,
): Promise<ReadResult | Corrections> {
  const { path } = listed;
  const { repeatedHourSeconds, periods } = corrections;
  const notes = new Set(listed.notes.slice(0, MAX_NOTES / 2));
  const note = (text?: string): void => void (text && notes.size < MAX_NOTES && notes.add(text));
  if (repeatedHourSeconds !== undefined)
    note(
      `${describeHour(repeatedHourSeconds)} comes twice, as clocks went back: both are kept, and later local times are read an hour on`,
    );

  const placedNames = new Set<string>();
  function namerOf(known: string[]): NameOf {
    const plainOf = serviceNamer(options, known, note);
    return (corrections.places ?? new Places()).namer((placed) => {
      const [service, place] = [plainOf(placed), placeTextOf(placed)];
      if (service && place) placedNames.add(service + PLACE_MARK + place);
      return service;
    });
  }

  const problems = new Problems();
  async function readEach(modality: Modality, sink: Receivers): Promise<FileContent[]> {
    const files = listed.files[modality];
    if (!options.modalities.includes(modality)) {
      if (files.length > 0) note(`${modality} skipped: the model does not use them`);
      return [];
    }
    // Counts have the formats of metrics, and are always added up before they are a series.
    const areCounts = modality === 'logs' && listed.areLogsCounted;
    const how = {
      mapping: options.mapping,
      repeatedHourSeconds,
      period: periods[modality],
      hasSiblings: files.length > 1 || areCounts,
      seenEntries: new Map(),
    };
    const filled: FileContent[] = [];
    for (const file of files) {
      const notesBefore = notes.size;
      const content = await problems.attempt(() =>
        readTelemetryFile(file, areCounts ? 'metrics' : modality, how, { ...sink, note }),
      );
      if (content && content.extent.fromSeconds <= content.extent.toSeconds) filled.push(content);
      else if (notes.size === notesBefore) note(`${modality} files with no records skipped`);
    }
    return filled;
  }
  async function readAll(modality: Modality, sink: Receivers): Promise<FileContent[]> {
    const contents = await readEach(modality, sink);
    if (problems.isEmpty) return contents;
    // The rest are read only to name all that is wrong at once.
    for (const later of MODALITIES.slice(MODALITIES.indexOf(modality) + 1))
      await readEach(later, {});
    problems.throwIfAny();
    return contents;
  }
  const without = (modality: Modality, period: Period): Corrections => ({
    ...corrections,
    periods: { ...periods, [modality]: period },
  });

  const store = metricStore(path, note);
  const tables = await readAll('metrics', { series: store.series });
  const wide = tables.flatMap((table) => table.wide);
  const metricExtents = tables.map(({ extent }) => extent);
  const extentsOf = (test: (table: FileContent) => boolean): Extent[] =>
    tables.filter(test).map(({ extent }) => extent);
  // A table's row can be put right by hand, and its time may be all that is wrong with many values.
  const usual = periodWithoutStrays(
    metricExtents,
    extentsOf((table) => table.wide.length > 0),
    (extent) => extentsOf((table) => !table.isTable).includes(extent),
  );
  if (usual && !periods.metrics) return without('metrics', usual);
  // Files may follow each other in time, but one far from all the rest has another time zone.
  if (tables.length > 1)
    for (const extent of metricExtents)
      requireOverlap(
        [extent],
        metricExtents.filter((other) => other !== extent),
        MAX_PAUSE_SECONDS,
      );
  const raw = [...wide, ...store.finish()];
  const { recording: metrics, releases = [] } =
    rollUpMetrics(raw, options.mapping, namerOf([]), path, note) ?? {};

  const counter = logRateStore(options.mapping, path, note);
  const counts = listed.areLogsCounted ? await readAll('logs', { series: counter.series }) : [];
  const rates = counter.finish(counts.flatMap((table) => table.wide));

  const binSeconds = Math.max(
    options.stepSeconds,
    Math.round((metrics ?? rates)?.stepSeconds ?? 0),
  );
  const known = metrics ? servicesOf(metrics.series) : [...options.knownServices];
  const events: EventSource[] = [];
  let reference: Extent[] = metrics ? metricExtents : [];
  function noteShifted(extents: Extent[]): void {
    for (const extent of extents)
      if (runAlongside(extent, reference[0]!))
        note(shiftNote([extent], [reference[0]!], binSeconds));
  }
  noteShifted(reference);
  for (const modality of ['logs', 'traces'] as const) {
    if (listed.files[modality].length === 0) continue;
    const nameOf = namerOf(known);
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
    const areCounts = modality === 'logs' && listed.areLogsCounted;
    const summed = areCounts
      ? undefined
      : await (modality === 'logs'
          ? sumUp(logCounter(binSeconds, note), 'log')
          : sumUp(spanSummariser(binSeconds, note), 'span'));
    const extents = summed?.stretches ?? counts.map(({ extent }) => extent);
    const binned = summed ?? rates?.binned(binSeconds, nameOf, extents);
    if (!binned?.values.size) continue;
    const period = periodWithoutStrays(extents, reference, () => true);
    if (period && !periods[modality]) return without(modality, period);
    if (reference.length === 0) reference = extents;
    requireOverlap(extents, reference, binSeconds);
    note(shiftNote(extents, reference, binSeconds));
    noteShifted(extents);
    events.push(binned);
    known.push(...binned.values.keys());
  }

  const places = new Places();
  places.see(placedNames, 0);
  if (places.copies.length > 0 && !corrections.places) return { ...corrections, places };
  places.notes('To read one environment alone, export only that').forEach(note);

  const merged = events.length > 0 ? mergeModalities(metrics, events, binSeconds, path) : metrics;
  if (!merged?.series.length) {
    const reasons = [...notes].slice(0, 3).join('; ');
    const hasFiles = Object.values(listed.files).flat().length > 0;
    throw new InputError(
      `${path} has no telemetry with values${reasons && ` (${reasons})`}.${hasFiles ? '' : ' A case needs a file such as metrics.csv, logs.csv or traces.csv.'}`,
    );
  }
  const recording = withReleases({ ...merged, series: inNameOrder(merged.series) }, releases);
  const tallies = Object.fromEntries(events.map((source) => [source.modality, source.tallies]));
  const coverage = coverageOf(recording, binSeconds, tallies);
  return { recording, coverage, notes: [...notes], repeatedHourSeconds };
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
