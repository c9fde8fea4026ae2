import { join } from 'node:path';
import {
  InputError,
  resolveConfig,
  type CaseSummary,
  type CaseTelemetry,
} from '@forewarn/contracts';
import {
  formatTime,
  listSome,
  NO_MAPPING,
  readCase,
  servicesOf,
  toTimeline,
} from '@forewarn/telemetry';
import { readMapping } from './mapping-file.ts';
import { sliceCase, type CaseFiles } from './read-one-case.ts';
import { namesWithin } from './systems.ts';

/** About as many as a chart is pixels wide. */
const MAX_POINTS = 1000;

export interface CaseView {
  case: CaseSummary;
  service: string | undefined;
  /** Of the whole dataset. */
  entryServices: string[];
}

/** The series of one service and of the entry services, as the default config reads them from `dir`. */
export async function viewCase(
  dir: string,
  { folder, mappingFile }: CaseFiles,
  view: CaseView,
): Promise<CaseTelemetry> {
  const { features, window } = resolveConfig();
  const read = await readCase(join(dir, folder), {
    mapping: mappingFile ? await readMapping(join(dir, mappingFile)) : NO_MAPPING,
    ignoreServices: features.ignoreServices,
    stepSeconds: window.stepSeconds,
  });
  const recording = sliceCase(read.recording, { ...view.case, history: [] });
  const services = servicesOf(recording.series);
  const system = folder.split('/')[0]!.toLowerCase();
  const entryServices = [...view.entryServices, ...namesWithin(system, view.entryServices)].filter(
    (service) => services.includes(service),
  );
  const service = view.service ?? view.case.incident?.service ?? services[0]!;
  if (!services.includes(service))
    throw new InputError(
      `case "${view.case.name}" has no service "${service}". It has ${listSome(services)}.`,
    );

  const seconds = recording.times.at(-1)! - recording.times[0]!;
  const series = recording.series.filter((s) => [service, ...entryServices].includes(s.service));
  const timeline = toTimeline(
    { ...recording, series },
    Math.ceil(Math.max(recording.stepSeconds, seconds / MAX_POINTS)),
  );
  return {
    case: view.case,
    services,
    service,
    entryServices,
    firstTime: formatTime(timeline.startSeconds),
    stepSeconds: timeline.stepSeconds,
    series: timeline.series.map(({ values, ...key }) => ({
      ...key,
      values: Array.from(values, (v) => (Number.isFinite(v) ? Number(v.toPrecision(6)) : null)),
    })),
  };
}
