// Sorts a row's values by service and modality, once for each list of series.
import type { Modality } from '@forewarn/contracts';
import { limitedKind, RELEASE_KIND, type Channel, type Row } from '@forewarn/telemetry';
import { roleOf, type Role } from './pools.ts';

/** Each number is a place in the row, or -1. */
export interface Source {
  modality: Modality;
  /** `place` is where the series was last found in its service's memory. */
  columns: { at: number; channel: Channel; role: Role; place: number }[];
  /** Its count of requests, spans or lines. */
  traffic: number;
  /** The metrics' two ways to give errors, which are not among `columns`. */
  error: number;
  errorRatio: number;
}

export interface ServiceColumns {
  service: string;
  sources: Source[];
  limits: { at: number; kind: string }[];
  release: number;
}

function sort(series: Row['series']): ServiceColumns[] {
  const services = new Map<string, ServiceColumns>();
  series.forEach(({ service, modality, kind }, at) => {
    const own = services.get(service) ?? { service, sources: [], limits: [], release: -1 };
    services.set(service, own);
    const channel = { modality, kind };
    const role = roleOf(channel);
    if (kind === RELEASE_KIND) own.release = at;
    else if (!role) own.limits.push({ at, kind: limitedKind(kind)! });
    else {
      let source = own.sources.find((each) => each.modality === modality);
      if (!source)
        own.sources.push(
          (source = { modality, columns: [], traffic: -1, error: -1, errorRatio: -1 }),
        );
      if (role === 'traffic') source.traffic = at;
      if (kind === 'error') source.error = at;
      else if (kind === 'error-ratio') source.errorRatio = at;
      else source.columns.push({ at, channel, role, place: 0 });
    }
  });
  return [...services.values()];
}

const sorted = new WeakMap<Row['series'], ServiceColumns[]>();

export function columnsOf({ series }: Row): ServiceColumns[] {
  if (!sorted.has(series)) sorted.set(series, sort(series));
  return sorted.get(series)!;
}
