// Where a service runs, as its labels say. Until it is given its one name, a service's name carries its place.
import type { Exporter } from '../meaning/exporters.ts';
import type { Labels } from '../records.ts';
import { cachedFieldKey, PLACE_MARK, withoutPlace } from '../service-names.ts';

/**
 * The labels for each part of a place, best first. Sources word one place in different ways, so only
 * like parts are compared. A scrape's `namespace` is a part of its own, as it may be a Collector's.
 */
const PARTS = {
  workload: ['workload_namespace', 'k8s_namespace_name', 'kubernetes_namespace_name'],
  scrape: ['namespace', 'kubernetes_namespace'],
  service: ['service_namespace'],
  environment: ['deployment_environment_name', 'deployment_environment'],
  env: ['environment', 'env'],
  cluster: ['k8s_cluster_name', 'cluster'],
};
export type PlacePart = keyof typeof PARTS;
export type PlaceLabels = Record<PlacePart, string[]>;
/** A part that no label gives is empty. */
export type Place = Record<PlacePart, string>;

export const PLACE_PARTS = Object.keys(PARTS) as PlacePart[];

/** Those of OpenTelemetry. In a record, a plain `namespace` is as likely something that was worked on. */
export const RESOURCE_LABELS: PlaceLabels = {
  ...PARTS,
  scrape: [],
  env: [],
  cluster: ['k8s_cluster_name'],
};

const MAX_PART_CHARACTERS = 63;

/** The labels that give the place of a scraped series. `has` says whether it has a label. */
export function placeLabelsOf(has: (label: string) => boolean, exporter?: Exporter): PlaceLabels {
  const { placedBy, isKubernetes } = exporter ?? {};
  if (!placedBy) return has('exported_job') ? { ...PARTS, scrape: ['exported_namespace'] } : PARTS;
  return { ...PARTS, workload: placedBy, scrape: [], service: isKubernetes ? [] : PARTS.service };
}

export const placeFrom = (valueOf: (part: PlacePart) => string | undefined): Place =>
  Object.fromEntries(PLACE_PARTS.map((part) => [part, valueOf(part) ?? ''])) as Place;

/** With no underscore or dot, so that it can end a service's name. */
export const spellPart = (text: string): string =>
  text
    .slice(0, MAX_PART_CHARACTERS)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');

/** The name with its place, or as it is if no label gives one. `valueOf` takes a label's `fieldKey`. */
export function placedBy(
  service: string,
  labels: PlaceLabels,
  valueOf: (key: string) => string | undefined,
): string {
  let [placed, isPlaced] = [withoutPlace(service), false];
  for (const part of PLACE_PARTS) {
    let value = '';
    for (const label of labels[part]) if ((value = valueOf(cachedFieldKey(label)) ?? '')) break;
    placed += PLACE_MARK + (value && spellPart(value));
    isPlaced ||= value !== '';
  }
  return service && isPlaced ? placed : service;
}

/** The same for a set of labels, which are by default a scrape's. */
export function withPlace(service: string, labels: Labels, wanted?: PlaceLabels): string {
  const fields = new Map(Object.entries(labels).map(([name, v]) => [cachedFieldKey(name), v]));
  const has = (label: string): boolean => fields.has(cachedFieldKey(label));
  return placedBy(service, wanted ?? placeLabelsOf(has), (key) => fields.get(key));
}

/** What follows the service in a placed name. Empty if it has no place. */
export const placeTextOf = (placed: string): string =>
  placed.slice(withoutPlace(placed).length + 1);

export function parsePlace(text: string): Place {
  const values = text.split(PLACE_MARK);
  return placeFrom((part) => values[PLACE_PARTS.indexOf(part)]);
}
