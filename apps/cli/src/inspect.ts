import { MODALITIES, resolveConfig, type DatasetReport } from '@forewarn/contracts';
import { inspectDataset } from '@forewarn/dataset';
import { groups } from 'd3-array';
import { readConfigOptions, type ConfigOptions } from './config-options.ts';
import { ProgressDisplay } from './progress.ts';
import { formatTable, printable } from './table.ts';

const ENTRY_SOURCES = {
  config: 'from labels.entryService',
  graph: 'the root of the known calls',
  name: 'by its name',
  none: 'set labels.entryService',
};

export async function inspect(
  dir: string,
  options: ConfigOptions & { json?: boolean },
): Promise<void> {
  const config = resolveConfig(await readConfigOptions(options));
  const display = new ProgressDisplay();
  const report = await inspectDataset(dir, config, (progress) =>
    display.update('read', progress),
  ).finally(() => display.stop());
  console.log(options.json ? JSON.stringify(report) : formatReport(report));
}

function formatReport(report: DatasetReport): string {
  const { cases, entry, trainable } = report;
  const some = (names: string[]): string =>
    names.length > 2 ? `${names.length} cases, such as ${names[0]}` : names.join(', ');
  const lines = [
    `Cases: ${cases.length}, with ${report.incidents} incidents${report.failures === null ? '' : `, of which ${report.failures} reached users`}`,
    `Services: ${report.services.length}`,
    `Series: ${report.kinds.join(', ') || 'none, as no case is kept'}`,
    `Known calls: ${report.dependencies}${report.tracedCalls.length ? ` for training; the traces show ${report.tracedCalls.length} in all` : ''}`,
    `Entry service: ${entry.services.join(', ') || 'none found'} (${ENTRY_SOURCES[entry.from]})`,
    ...(report.stepSeconds === null ? [] : [`Model step: ${report.stepSeconds} s`]),
    ...groups(report.skipped, (skipped) => skipped.reason).map(
      ([reason, all]) => `Skipped ${some(all.map((skipped) => skipped.case))}: ${reason}`,
    ),
    ...report.notes.map(
      (note) => `Note: ${note.text}${note.cases.length ? ` (${some(note.cases)})` : ''}`,
    ),
    trainable.ok ? 'Ready to train.' : `Not ready to train. ${trainable.reason}`,
  ];
  const table = formatTable(
    ['case', 'role', 'rows', 'step', 'series', 'service', 'fault', 'start', 'failure'],
    cases.map(({ name, role, rows, stepSeconds, series, incident }) => [
      name,
      role,
      rows,
      `${Number(stepSeconds.toPrecision(3))} s`,
      series,
      ...(incident
        ? [
            incident.service ?? '?',
            incident.fault ?? '',
            `${incident.start}${incident.startEstimated ? ' (estimated)' : ''}`,
            incident.failure
              ? `${incident.failure} (${incident.failureFrom})`
              : report.failures === null
                ? '?'
                : incident.outcomeUnknown
                  ? 'unknown'
                  : 'harmless',
          ]
        : ['(healthy)']),
    ]),
  );
  return [table, formatCoverage(report), lines.map(printable).join('\n')].join('\n\n');
}

const RECORDS = { metrics: 'rows', logs: 'lines', traces: 'spans' };

function formatCoverage({ coverage }: DatasetReport): string {
  const modalities = MODALITIES.filter((modality) => coverage.some((c) => c.modality === modality));
  const describe = (found?: DatasetReport['coverage'][number]): string => {
    if (!found) return '-';
    const { share, records, modality, skipped, gaps, longestGapSeconds } = found;
    return [
      `${Math.round(100 * share)}%`,
      `${records} ${RECORDS[modality]}${skipped ? ` (${skipped} skipped)` : ''}`,
      ...(gaps ? [`${gaps} ${gaps === 1 ? 'gap of' : 'gaps up to'} ${longestGapSeconds} s`] : []),
    ].join(', ');
  };
  return formatTable(
    ['service', ...modalities],
    groups(coverage, (c) => c.service).map(([service, own]) => [
      service,
      ...modalities.map((modality) => describe(own.find((c) => c.modality === modality))),
    ]),
  );
}
